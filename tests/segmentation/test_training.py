import numpy as np
import pytest
import torch

from fissura.classes import BACKGROUND, CORROSION, CRACK, IGNORE, SPALLING
from fissura.model_config import Model, Source
from fissura.segmentation import training
from fissura.segmentation.dataset import LIKELY, allowed_classes, is_held_out, plain_labels
from fissura.segmentation.loss import partial_loss, with_slack
from fissura.segmentation.scores import overlap
from fissura.segmentation.weights import load_network, save_network

GREY, RUST = (120, 120, 120), (150, 80, 30)


def permitted(colour, labels, **source):
    bits = allowed_classes(
        np.full((1, len(labels), 3), colour, np.uint8), np.uint8([labels]), Source(**source)
    )
    return [{code for code in range(4) if pixel >> code & 1} for pixel in bits[0]]


def test_background_may_hide_only_what_a_source_leaves_unlabelled():
    assert permitted(RUST, [0, 2, IGNORE]) == [{BACKGROUND}, {SPALLING}, {0, 1, 2, 3}]
    assert permitted(GREY, [0, 1], classes=["crack"]) == [{BACKGROUND, SPALLING}, {CRACK}]
    assert permitted(RUST, [0], classes=["crack"]) == [{BACKGROUND, SPALLING, CORROSION}]
    sometimes = {"classes": ["crack"], "classes_where_drawn": ["spalling"]}
    assert permitted(GREY, [0, 2], **sometimes)[0] == {BACKGROUND}
    assert permitted(GREY, [0, 3], **sometimes)[0] == {BACKGROUND, SPALLING}


def loss(code, share, allowed):
    """For a network sure of `code` on a share of the pixels, and of background on the rest."""
    found = torch.where(torch.arange(10_000) < share * 10_000, code, BACKGROUND)
    return partial_loss(
        20 * torch.eye(4)[:, found], torch.full((10_000,), allowed, dtype=torch.uint8)
    ).item()


def test_finding_an_unlabelled_class_is_free_up_to_a_plausible_share():
    cracks_only = 1 << BACKGROUND | 1 << SPALLING
    assert loss(SPALLING, 0.012, cracks_only) == pytest.approx(0, abs=1e-4)
    assert loss(SPALLING, 1, cracks_only | LIKELY) == pytest.approx(0, abs=1e-4)
    assert loss(SPALLING, 0.5, cracks_only) > 0.5
    assert min(loss(CRACK, 0.025, cracks_only), loss(SPALLING, 0.025, 1 << BACKGROUND)) > 1


def test_a_hairline_is_widened_and_its_margin_is_left_open():
    allowed = np.full((9, 11), 1 << BACKGROUND, np.uint8)
    allowed[:, 5] = 1 << CRACK
    assert (with_slack(allowed)[4] & 15).tolist() == [1, 1, 3, 3, 2, 2, 2, 3, 3, 1, 1]


def test_plain_labels_are_the_drawn_ones():
    allowed = np.uint8([0b0001, 0b0010, 0b1100, 0b1000, 0b0111, 0b0101 | LIKELY])
    assert plain_labels(allowed).tolist() == [0, 1, 2, 3, 0, IGNORE]


def test_patches_of_one_photo_stay_on_one_side_of_the_split():
    source = Source(group=".*_")
    sides = np.array(
        [[is_held_out(f"{p}_{n}.jpg", source, 0.3) for n in range(4)] for p in range(200)]
    )
    assert (sides == sides[:, :1]).all()
    assert sides.mean() == pytest.approx(0.3, abs=0.08)


def test_scores_skip_pixels_that_nobody_labelled():
    allowed = np.uint8([[0b0100, 0b0100, 0b0001, 0b0101]])
    assert overlap(np.uint8([[2, 0, 2, 2]]), allowed, [SPALLING, CORROSION]) == (1, 3)


@pytest.mark.parametrize("architecture", ["default", "topocrack", "hma"])
def test_training_learns_and_resumes_to_the_same_weights(
    tmp_path, small, monkeypatch, caplog, architecture
):
    (tmp_path / "images").symlink_to(small.photos)
    (tmp_path / "masks").symlink_to(small.truth / "labels")
    model = Model(
        architecture=architecture, data=tmp_path, start="scratch", steps=22, learning_rate=0.003
    )
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 10)
    caplog.set_level("INFO", "fissura")
    whole = training.train(tmp_path, model, tmp_path / "state.pt").state_dict()
    first, second = (record.args[2] for record in caplog.records if "loss" in record.msg)
    assert second < first - 0.05 * abs(first)
    resumed = training.train(tmp_path, model, tmp_path / "state.pt")
    save_network(tmp_path / "w.safetensors", resumed, architecture, model.size)
    loaded = load_network(tmp_path / "w.safetensors")
    assert "Resuming after step 20" in caplog.text
    torch.testing.assert_close(loaded.state_dict(), whole)
    dense = loaded.ready().predict(small.scene.texture[:45, :70])
    assert dense.shape == (4, 45, 70)
    np.testing.assert_allclose(dense.sum(0), 255, atol=2)
