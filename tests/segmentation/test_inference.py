import pickle
import shutil

import numpy as np
import pytest
import torch

from fissura.errors import InputError
from fissura.formats.images import read_photo
from fissura.formats.photos import read_album
from fissura.segmentation import DEFAULT_WEIGHTS, default, trainable
from fissura.segmentation.albums import segment_album
from fissura.segmentation.segmenters import opened


def labels_of(pixels, weights=DEFAULT_WEIGHTS):
    with opened(weights) as segmenter:
        return segmenter(pixels).labels()


@pytest.fixture(scope="module")
def picture(small):
    return small.scene.texture[::2, :3500:2][:1111]


def test_the_shipped_weights_are_small():
    assert DEFAULT_WEIGHTS.stat().st_size < 12e6


def test_tiles_leave_no_seams(picture, monkeypatch):
    tiled = labels_of(picture)
    monkeypatch.setattr(default, "TILE_PX", 4096)
    whole = labels_of(picture)
    assert set(np.unique(whole)) == {0, 1, 2, 3}
    assert np.count_nonzero(whole != tiled) < 0.001 * np.count_nonzero(whole)


def test_float32_gives_the_same_labels(picture, monkeypatch):
    found = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(
            trainable, "best_device", lambda dtype=dtype: (torch.device("cpu"), dtype)
        )
        found.append(labels_of(picture[400:800, 1100:1500]))
    assert np.count_nonzero(found[0] != found[1]) < 0.01 * np.count_nonzero(found[0])


@pytest.mark.parametrize("shape", [(1, 1), (31, 65), (1921, 40)])
def test_blank_photos_of_any_size_are_sound(shape):
    labels = labels_of(np.full((*shape, 3), 150, np.uint8))
    assert labels.shape == shape
    assert not labels.any()


def test_only_a_piece_without_enough_sure_pixels_is_halved():
    maps = np.zeros((2, 30, 200), np.uint8)
    maps[0, 5], maps[1, 5, :120], maps[0, 20], maps[1, 20, :80] = 140, 100, 140, 100
    expected = maps.copy()
    expected[:, 20] //= 2
    default.halve_unsure(maps, 127, 220)
    np.testing.assert_array_equal(maps, expected)


def test_a_pickle_is_refused_unread(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "w.safetensors").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(InputError, match=r"w\.safetensors"):
        labels_of(None, tmp_path / "w.safetensors")
    assert not (tmp_path / "ran").exists()


def test_only_new_content_is_segmented(tmp_path, small, caplog):
    caplog.set_level("INFO", "fissura")
    (photos := tmp_path / "photos").mkdir()

    def segmented(name, source, code="1"):
        shutil.copy(small.photos / source, photos / name)
        caplog.clear()
        segment_album(
            read_album(photos), DEFAULT_WEIGHTS, None, code, tmp_path / "p", tmp_path / "l"
        )
        return caplog.records[0].args[0]

    assert segmented("a.jpg", "pier_01.jpg") == segmented("b.jpg", "pier_07.jpg") == 1
    assert segmented("a.jpg", "pier_07.jpg") == 0
    assert (read_photo(tmp_path / "l/a.png") == read_photo(tmp_path / "l/b.png")).all()
    assert segmented("a.jpg", "pier_02.jpg", code="2") == 2
    assert len(list((tmp_path / "cache").iterdir())) == 2
