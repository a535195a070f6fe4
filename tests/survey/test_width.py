import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

from fissura.camera import pixel_grid
from fissura.survey.profiles import BLUR_PX, rectangle_width, sigma_px
from fissura.survey.stations import Stations
from fissura.survey.width import combined, measure_in_view, profile_width, without_pores
from measures import real_profiles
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


@given(st.floats(0.7, 10), st.floats(0.6, 0.9), st.floats(-2, 2), st.floats(-1, 1))
def test_a_blurred_gap_on_a_sloping_surface(width, blur, shift, slope):
    x = np.arange(41) - 20 - shift
    cover = ndtr((x + width / 2) / blur) - ndtr((x - width / 2) / blur)
    assert profile_width((150 + slope * x) * (1 - 0.9 * cover)) == pytest.approx(width, abs=0.12)


@pytest.mark.parametrize(("width", "inside"), [(5, 0.5), (5, 0.7), (10, 0.7)])
def test_a_pale_crack_that_is_resolved(width, inside):
    x = np.arange(41) - 20
    cover = ndtr((x + width / 2) / 0.75) - ndtr((x - width / 2) / 0.75)
    noise = np.random.default_rng(0).normal(0, 1, 41)
    assert profile_width(150 * (1 - (1 - inside) * cover) + noise) == pytest.approx(width, abs=0.4)


def test_real_profiles(data):
    profiles, pixel_mm, true_mm, _ = real_profiles(data)
    found = np.array([profile_width(profile) for profile in profiles])
    errors = np.abs(found * pixel_mm - true_mm)
    assert errors.mean() < 0.026
    assert np.mean(errors <= 2 * sigma_px(found, BLUR_PX) * pixel_mm) > 0.9
    published = np.array([rectangle_width(profile) for profile in profiles]) * pixel_mm
    assert np.abs(published - true_mm).mean() == pytest.approx(0.047, abs=0.003)


def measured(view, paint, angle, blur=0.5, off=0):
    """The width at a point off the photo's centre, on a wall painted by distance from a line."""
    point = np.array([0.15, 0, 0.1])
    tangent, across = (
        np.array([np.cos(angle), 0, np.sin(angle)]),
        np.array([-np.sin(angle), 0, np.cos(angle)]),
    )
    rays = view.rays(pixel_grid((np.arange(1280) + 0.5) / 2, (np.arange(960) + 0.5) / 2))
    on_wall = view.centre - rays * view.centre[1] / rays[..., 1:2]
    grey = paint((on_wall - point) @ across).reshape(480, 2, 640, 2).mean((1, 3))
    at = Stations(*(np.array([x]) for x in (point + off * across, tangent, across, 0.012, 0, 0)))
    return measure_in_view(gaussian_filter(grey, blur), view, at)[0, 0]


@pytest.mark.parametrize("blur", [0.5, 1, 2])
def test_blur_and_a_line_beside_the_crack_change_little(blur):
    width = measured(
        camera("a"), lambda d: np.where(np.abs(d) < 0.0015, 15.0, 170), 0.3, blur, 0.006
    )
    assert width == pytest.approx(0.003, rel=0.05)


def test_a_view_that_disagrees_or_is_coarse_does_not_count():
    nan = np.nan
    width = np.array([[1.0, 1.1, 3, 0.9], [1, nan, 2, 2], [nan, nan, nan, nan], [1, 3, nan, nan]])
    pixel = np.array([[1, 1, 1, 1], [1, 1, 3, 3], [1, 1, 1, 1], [1, 1, 1, 1]])
    found, sigma, _ = combined(width, np.full((4, 4), 0.2), pixel)
    np.testing.assert_allclose(found, [1, 1, nan, nan])
    assert sigma[0] > sigma[1] == pytest.approx(0.2)


def test_a_pore_goes_but_a_widening_stays():
    pore, widening = np.r_[[1.0] * 20, [5] * 6, [1] * 20], np.r_[[1.0] * 23, [3] * 23]
    kept = without_pores(np.r_[pore, widening], np.full(92, 0.2), np.repeat([0, 1], 46), 20, 5)
    np.testing.assert_array_equal(kept, np.r_[np.where(pore > 1, np.nan, pore), widening])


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
