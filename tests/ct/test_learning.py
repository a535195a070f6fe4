import logging

import numpy as np
import pytest
import torch

from fissura.ct import SHIPPED
from fissura.ct.evaluation import evaluate
from fissura.ct.grey import normalised
from fissura.ct.methods import segment
from fissura.ct.training import patch_boxes, train, training_patches
from fissura.ct.unet_training import augmented, weighted_loss
from fissura.ct.weights import read_weights, write_weights
from fissura.errors import InputError
from fissura.scan_config import ScanModel, preset
from fissura.synthetic.concrete import Mix, concrete
from fissura.synthetic.fractures import Labelled, semi_synthetic


@pytest.fixture(scope="module")
def taught():
    made = semi_synthetic(21, 96, 3, "orthogonal")
    return normalised(made.volume), made.truth


def f1(method, weights):
    unseen = semi_synthetic(22, 64, 3, "single")
    return evaluate(segment(unseen.volume, preset(method, threshold=0.6), weights), unseen.truth)[
        1
    ].f()


def test_the_papers_training_defaults():
    model = ScanModel(method="unet", uncracked="a.tif")
    assert (model.patch, model.overlap, model.patches * (1 + model.unet.augmentations)) == (
        64,
        14,
        768,
    )
    starts = sorted({box[0].start for box in patch_boxes((256,) * 3, model.patch, model.overlap)})
    assert starts == [0, 50, 100, 150, 192]


def test_both_classes_weigh_the_same():
    truth = torch.zeros(1, 1, 10, 10, 10)
    truth[..., 0] = 1
    logits = torch.zeros_like(truth, requires_grad=True)
    weighted_loss(logits, truth).backward()
    assert logits.grad[truth > 0].sum() == pytest.approx(-logits.grad[truth == 0].sum())


def test_the_truth_turns_with_the_patch():
    truth = np.random.default_rng(0).random((8, 8, 8)) < 0.1
    patch = Labelled(np.where(truth, 30, 200).astype(np.uint8), truth)
    changed = [augmented(patch, np.random.default_rng(seed)) for seed in range(20)]
    assert all(((each.volume < 120) == each.truth).all() for each in changed)
    assert len({each.truth.tobytes() for each in changed}) > 10


def test_a_forest_learns_from_an_uncracked_scan(tmp_path):
    scan = normalised(concrete((96, 96, 96), Mix(), np.random.default_rng(5)))
    model = ScanModel(
        method="random_forest", uncracked="a", patches=40, patch=32, random_forest={"voxels": 6000}
    )
    train(model, training_patches(model, [], [scan]), tmp_path / "unused", tmp_path / "w")
    assert len(read_weights(tmp_path / "w", "random_forest")["roots"]) == 100
    assert f1("random_forest", tmp_path / "w") > 0.8


def test_a_unet_learns_from_labels_and_resumes(tmp_path, taught, caplog):
    def trained(name, epochs):
        unet = {"epochs": epochs, "learning_rate": 0.005}
        model = ScanModel(method="unet", generated=True, patches=30, patch=24, overlap=4, unet=unet)
        patches = training_patches(model.model_copy(update={"generated": False}), [taught], [])
        train(model, patches, tmp_path / f"{name}.pt", tmp_path / name)
        return (tmp_path / name).read_bytes()

    caplog.set_level(logging.INFO)
    trained("broken_off", 2)
    assert trained("broken_off", 3) == trained("straight", 3)
    assert "Resuming after step 2" in caplog.text
    assert f1("unet", tmp_path / "straight") > 0.7


def test_a_truth_without_cracks_teaches_nothing(taught):
    model = ScanModel(method="unet", labelled=[{"volume": "v", "truth": "empty.tif"}], patches=4)
    with pytest.raises(InputError, match=r"empty\.tif"):
        training_patches(model, [(taught[0], 0 * taught[0])], [])


def test_unfit_weights_are_refused(tmp_path, taught):
    forest = read_weights(SHIPPED / "random_forest.safetensors", "random_forest")
    forest["right"][5] = 5  # a loop
    write_weights(tmp_path / "loop", "random_forest", forest)
    write_weights(tmp_path / "short", "unet", {"head.weight": np.zeros((1, 8, 1, 1, 1), "f")})
    torch.save({}, tmp_path / "pickle")
    for method in ("unet", "random_forest"):
        for name in ("loop", "short", "pickle"):
            with pytest.raises(InputError, match=f"{name} does not hold weights for {method}"):
                segment(taught[0][:8], preset(method), tmp_path / name)
