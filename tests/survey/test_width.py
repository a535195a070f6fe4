import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from figures import read_table
from fissura.camera import pixel_grid
from fissura.survey.width import measure_in_view, profile_width
from walls import camera


@given(st.floats(3, 9), st.integers(100, 250), st.floats(-2, 2))
def test_a_sharp_dark_gap_gives_its_width(width, surface, shift):
    x = np.arange(41) - 20 - shift
    cover = np.clip(np.minimum(x + 0.5, width / 2) - np.maximum(x - 0.5, -width / 2), 0, 1)
    grey = np.round(surface + (15 - surface) * cover).astype(np.uint8)
    assert profile_width(grey) == pytest.approx(width, abs=0.3)


def test_no_valley_gives_no_width():
    assert np.isnan(profile_width(np.full(31, 140)))
    with pytest.raises(ValueError, match="1D"):
        profile_width(np.zeros((3, 31)))


def test_real_profiles_err_as_the_published_transform_does(data):
    rows = read_table(data / "crack_widths/widths.csv")
    found = [
        profile_width(np.array(r["profile"].split(), float)) * float(r["mm_per_px"]) for r in rows
    ]
    errors = np.abs(np.subtract(found, [float(r["true_width_mm"]) for r in rows]))
    assert errors.mean() == pytest.approx(0.047, abs=0.003)


def measured(view, paint, angle):
    """The width at a point off the photo's centre, on a wall painted by distance from a line."""
    point = np.array([0.15, 0, 0.1])
    tangent, across = (
        np.array([np.cos(angle), 0, np.sin(angle)]),
        np.array([-np.sin(angle), 0, np.cos(angle)]),
    )
    rays = view.rays(pixel_grid((np.arange(1280) + 0.5) / 2, (np.arange(960) + 0.5) / 2))
    on_wall = view.centre - rays * view.centre[1] / rays[..., 1:2]
    grey = gaussian_filter(
        paint((on_wall - point) @ across).reshape(480, 2, 640, 2).mean((1, 3)), 0.5
    )
    return measure_in_view(grey, view, point[None], tangent[None], across[None], np.array([0.012]))[
        0
    ]


@pytest.mark.parametrize(("slant_deg", "angle"), [(0, 0.3), (55, 1.5), (55, 0.8), (-45, 0.1)])
def test_the_slant_of_the_view_is_corrected(slant_deg, angle):
    width = measured(
        camera("a", slant_deg), lambda d: np.where(np.abs(d) < 0.005, 15.0, 170), angle
    )
    assert width == pytest.approx(0.01, rel=0.1)


def test_the_edge_of_a_shadow_is_not_measured():
    assert np.isnan(
        measured(camera("a"), lambda d: np.select([d > 0.002, d > 0], [70.0, 50], 170), 0.3)
    )
