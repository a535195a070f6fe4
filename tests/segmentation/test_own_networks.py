"""Users' exported networks, nnU-Net folders and probability images."""

import json

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fissura.errors import InputError
from fissura.formats.nnunet import read_model_folder
from fissura.formats.photos import read_album
from fissura.formats.probabilities import read_probabilities, read_sought
from fissura.model_config import Model
from fissura.segmentation.interface import tiled
from fissura.segmentation.segmenters import opened
from fissura.survey.given_labels import import_probabilities

PIXELS = np.random.default_rng(0).integers(256, size=(70, 1100, 3), dtype=np.uint8)


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 5))
def test_tiles_give_each_pixel_its_own_answer_from_beyond_the_margin(rows, columns, margin):
    def predict(tile):
        assert tile.shape[0] % 8 == tile.shape[1] % 4 == 0
        inner = np.pad(np.ones(np.subtract(tile.shape[:2], 2 * margin).clip(0)), margin)
        return np.r_[tile.transpose(2, 0, 1) / 255, inner[None, : len(tile), : tile.shape[1]]]

    dense = tiled(predict, PIXELS[:rows, :columns], (24, 32), margin, (8, 4))
    np.testing.assert_array_equal(dense[:3], PIXELS[:rows, :columns].transpose(2, 0, 1))
    assert dense[3, margin : -margin or None, margin : -margin or None].all()


def identity(path, size="h,w", **about):
    """A network whose three outputs are its input."""
    text = f"""<ir_version: 9, opset_import: ["": 18]>
        net (float[n,3,{size}] x) => (float[n,3,{size}] y) {{ y = Identity(x) }}"""
    onnx.save(onnx.parser.parse_model(text), path / "net.onnx")
    usual = {
        "channels": ["Spalling", "background", "crack"],
        "input": "bytes",
        "activation": "softmax",
    }
    return opened(path / "net.onnx", Model(weights=path / "net.onnx", exported=usual | about))


@pytest.mark.parametrize("size", ["h,w", "48,64"])
def test_an_exported_network_labels_by_its_channels_names(tmp_path, size):
    with identity(tmp_path, size) as segmenter:
        labels = segmenter(PIXELS).labels()
    clear = np.diff(np.sort(PIXELS), axis=2)[..., 1] > 0
    np.testing.assert_array_equal(labels[clear], np.array([2, 0, 1])[PIXELS.argmax(2)][clear])
    assert segmenter.finds == ("crack", "spalling")


def test_an_exported_network_gets_its_own_normalisation(tmp_path):
    channels = ["crack", "background", "background"]
    with identity(tmp_path, channels=channels, input="imagenet", activation="sigmoid") as segmenter:
        expected = 255 / (1 + np.exp(-(PIXELS[..., 0] / 255 - 0.485) / 0.229))
        np.testing.assert_allclose(segmenter.predict(PIXELS)[1], expected, atol=1)


@pytest.mark.parametrize(
    ("about", "message"),
    [({"channels": ["background", "crack"]}, "channels"), ({"activation": "none"}, "outside 0")],
)
def test_a_wrong_description_is_named(tmp_path, about, message):
    with (
        pytest.raises(InputError, match=rf"net\.onnx.*{message}"),
        identity(tmp_path, **about) as s,
    ):
        s(PIXELS)


def nnunet_folder(path, labels, network="dynamic_network_architectures.architectures.unet.Plain"):
    (path / "fold_all").mkdir()
    (path / "fold_all/checkpoint_final.pth").touch()
    layers = {"conv_op": "torch.nn.modules.conv.Conv2d", "dropout_op": None}
    plan = {"network_class_name": network, "arch_kwargs": layers, "_kw_requires_import": [*layers]}
    (path / "plans.json").write_text(json.dumps({"configurations": {"2d": {"architecture": plan}}}))
    (path / "dataset.json").write_text(
        json.dumps({"labels": labels, "channel_names": dict(enumerate("RGB"))})
    )
    return path


def test_nnunets_labels_are_mapped_by_name(tmp_path):
    labels = {"Rust": 2, "background": 0, "Vegetation": "3", "cracks": 1, "ignore": 4}
    with pytest.raises(InputError, match="Vegetation: background"):
        read_model_folder(nnunet_folder(tmp_path, labels), {})
    names = ["background", "crack", "corrosion", "background"]
    assert read_model_folder(tmp_path, {"vegetation": "background"}) == (names, 3)


def test_plans_that_name_other_code_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"plans\.json would run my\.Network"):
        read_model_folder(nnunet_folder(tmp_path, {"background": 0}, "my.Network"), {})


def imported(folder, **images):
    for name, image in {"photos": PIXELS, **images}.items():
        (place := folder / ("" if name == "photos" else "given") / name).mkdir(parents=True)
        Image.fromarray(image).save(place / "a.png")
    import_probabilities(read_album(folder / "photos"), *(folder / n for n in ("given", "p", "l")))
    return read_probabilities(folder / "p", "a.png")


def test_probability_images_of_any_depth(tmp_path):
    crack, rust = PIXELS[..., 0] // 2, PIXELS[..., 1] // 2
    found = imported(tmp_path, Crack=crack, corrosion=rust.astype(np.uint16) * 257)
    expected = np.array([0, 1, 3])[np.argmax([255 - crack - rust, crack, rust], axis=0)]
    np.testing.assert_array_equal(found.labels(), expected)
    assert read_sought(tmp_path / "p") == ["crack", "corrosion"]


def test_a_bar_survives_a_spall_that_is_as_certain(tmp_path):
    sure = np.full(PIXELS.shape[:2], 250, np.uint8)
    assert (imported(tmp_path, spalling=sure, corrosion=sure - 10).labels() == 3).all()


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ({"crack": PIXELS[:60, :, 0]}, r"crack/a\.png is 1100 x 60"),
        ({"crack": PIXELS}, r"crack/a\.png is a colour image"),
        ({"crack": PIXELS[..., 0] // 128}, "all but black"),
        ({"crack": PIXELS[..., 0], "spaling": PIXELS[..., 0]}, "subfolders crack, spaling"),
    ],
)
def test_a_mistake_in_probability_images_is_named(tmp_path, images, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, **images)
