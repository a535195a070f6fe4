import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fissura.camera import View
from fissura.config import Markers
from fissura.errors import InputError
from fissura.frame import Similarity
from fissura.survey.scale import from_markers, from_positions
from walls import LENS

TO_SITE = Similarity(3.7, Rotation.from_rotvec([1, 2, 0.3]).as_matrix(), np.array([4e5, 5.6e6, 90]))


def fitted(tmp_path, centres, errors):
    views = [View(f"{n}.jpg", LENS, np.eye(3), centre) for n, centre in enumerate(centres)]
    rows = (f"{n}.JPG,{x},{y},{z}\n" for n, (x, y, z) in enumerate(TO_SITE(centres) + errors))
    (tmp_path / "p.csv").write_text("photo,x,y,z\n" + "".join(rows))
    return from_positions(views, tmp_path / "p.csv")


def test_positions_set_the_frame_and_a_mistyped_one_is_left_out(tmp_path):
    rng = np.random.default_rng(0)
    centres, errors = rng.normal(size=(12, 3)), rng.normal(0, 0.002, (12, 3))
    errors[5, 1] += 1000
    frame = fitted(tmp_path, centres, errors)
    assert np.abs(frame.transform(centres) - TO_SITE(centres)).max() < 0.005
    assert [r.name for r in frame.residuals if not r.used] == ["5.jpg"]
    assert 2 < frame.rms_mm < 5
    assert "5.jpg" in frame.warnings()[0]


def test_rough_positions_give_no_scale(tmp_path):
    rng = np.random.default_rng(0)
    frame = fitted(tmp_path, rng.normal(0, 0.3, (12, 3)), rng.normal(0, 0.5, (12, 3)))
    assert frame.metres is None
    assert "p.csv" in frame.problem


def test_positions_on_a_line_give_the_scale_alone(tmp_path):
    rng = np.random.default_rng(0)
    frame = fitted(tmp_path, np.outer(np.arange(9), [1, 0.2, 0]), rng.normal(0, 0.002, (9, 3)))
    assert frame.metres == pytest.approx(3.7, rel=1e-3)
    assert not frame.transform.translation.any()
    assert "one line" in frame.problem


def test_two_positions_are_too_few(tmp_path):
    with pytest.raises(InputError, match="three are needed"):
        fitted(tmp_path, np.eye(3)[:2], 0)


def test_markers_give_the_scale(small):
    shrunk = [View(v.name, v.lens, v.rotation, v.centre / 7) for v in small.views]
    frame = from_markers(shrunk, small.photos, Markers(size_mm=80))
    assert frame.metres == pytest.approx(7, rel=0.003)
    assert len(frame.residuals) == 4
    assert frame.rms_mm < 0.3


def test_markers_of_another_dictionary_give_no_scale(small):
    frame = from_markers(small.views, small.photos, Markers(size_mm=80, dictionary="dict_6x6_50"))
    assert frame.metres is None
    assert "DICT_6X6_50" in frame.problem
