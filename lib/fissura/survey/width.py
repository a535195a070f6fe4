"""Crack widths (section 7.3 of the photo paper), from several photos and with an uncertainty."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from fissura.camera import View, unit
from fissura.cloud import Cloud, Defect, Widths
from fissura.config import Width
from fissura.parallel import mapped
from fissura.survey.profiles import BLUR_PX, BLUR_WEIGHT, fit_gaps, rectangle_width, sigma_px
from fissura.survey.stations import Stations, stations
from fissura.voxels import split_by

MIN_DEPTH, MIN_DEPTH_TO_MISFIT = 0.05, 4
MAX_STEP_TO_DEPTH = 0.5  # more is the edge of a shadow
MIN_WIDTH_PX = 0.3  # real widths err by nearly this much
MIN_REACH_PX, MAX_REACH_PX = 16, 256
SLACK_PX = 4  # between a line and its crack in a photo
ALONG_PX = np.arange(-2, 3)  # profiles this far apart are averaged, against the grain
BLUR_SAMPLES = 15  # the blur at a place of a photo is the median of as many profiles round it
MAX_COARSENESS = 1.6  # a view counts if its pixels across the crack are at most this much larger
OUTLIER_SIGMAS = 2.5
RECTANGLE_SIGMA_PX = 0.4
STEP_WITHOUT_SCALE_PX = 20
# A pore is at most about half as long as this, and much wider than its crack.
PORE_WINDOW_MM, PORE_WINDOW_WITHOUT_SCALE_PX, PORE_FACTOR = 40, 80, 1.6
PORE_WIDTHS = 2.5  # the window reaches at least so many of a sample's widths each way
# A crack may be far wider than its label, as when that was drawn with a pen. Then it must be dark.
WIDER_BANDS, WIDER_DEPTH = 8, 0.5


def profile_width(grey: ArrayLike) -> float:
    """The width in pixels of a crack near the middle of a profile of 8-bit greys, a pixel apart.

    NaN if the profile shows no valley.
    """
    profile = np.asarray(grey, float)
    if profile.ndim != 1 or len(profile) < 3 or not np.isfinite(profile).all():
        raise ValueError("a profile is a 1D array of at least three finite grey values")
    third = len(profile) // 3
    if profile[third:-third].min() >= np.median(profile):
        return float("nan")
    search = np.array([len(profile) / 6 + 0.5])
    return float(fit_gaps(profile[None], search, np.array([BLUR_PX]), BLUR_WEIGHT).width[0])


def _profiles(grey: NDArray, centres: NDArray, along: NDArray, reach: int) -> NDArray:
    """Across the unit directions `along`; NaN where the photo ends."""
    across = np.arange(-reach, reach + 1)[:, None] * (along[:, None, ::-1] * [-1, 1])
    where = centres[:, None] - 0.5 + across + ALONG_PX[:, None, None, None] * along[:, None]
    rows, columns = where[..., 1], where[..., 0]
    return map_coordinates(grey, (rows, columns), float, order=1, cval=np.nan).mean(0)


def _widths_px(
    grey: NDArray, centres: NDArray, along: NDArray, bands: NDArray, estimator: str, least: float
) -> NDArray:
    """(2, n): widths and their deviations; NaN without a clear gap, `least` deep, near the line."""
    out, blur = np.full((2, len(centres)), np.nan), np.full(len(centres), np.nan)
    search = bands / 2 + SLACK_PX
    reaches = np.clip(8 * np.ceil((1.5 * bands + SLACK_PX) / 8), MIN_REACH_PX, MAX_REACH_PX)
    groups = []
    for group in split_by(reaches):
        profiles = _profiles(grey, centres[group], along[group], int(reaches[group[0]]))
        if (whole := np.isfinite(profiles).all(1)).any():
            groups.append((own := group[whole], profiles[whole]))
            loose = fit_gaps(profiles[whole], search[own], np.full(len(own), BLUR_PX), 1e-3)
            blur[own] = np.where(
                loose.depth > MIN_DEPTH_TO_MISFIT * loose.misfit, loose.blur, np.nan
            )
    if not len(clear := np.flatnonzero(np.isfinite(blur))):
        return out
    near = KDTree(centres[clear]).query(centres, np.arange(min(BLUR_SAMPLES, len(clear))) + 1)[1]
    usual = np.median(blur[clear][near], axis=1)

    for own, profiles in groups:
        gaps = fit_gaps(profiles, search[own], usual[own], BLUR_WEIGHT)
        found = gaps.width, sigma_px(gaps.width, gaps.blur)
        if estimator == "rectangle":
            middle = np.rint(gaps.centre).astype(int)
            widths = np.array(
                [rectangle_width(np.roll(*p)) for p in zip(profiles, -middle, strict=True)]
            )
            found = widths, np.maximum(found[1], RECTANGLE_SIGMA_PX)
        good = gaps.depth > np.maximum(least, MIN_DEPTH_TO_MISFIT * gaps.misfit)
        good &= np.abs(gaps.step) < MAX_STEP_TO_DEPTH * gaps.depth
        good &= (np.abs(gaps.centre) < search[own] + 1) & (gaps.width < profiles.shape[1] / 2)
        out[:, own] = np.where(good & (found[0] >= MIN_WIDTH_PX), found, np.nan)
    return out


def measure_in_view(grey: NDArray, view: View, at: Stations, estimator: str = "gap") -> NDArray:
    """(3, n): widths on the surface, their deviations, and a pixel's size across the crack."""
    centre = view.project(at.points)
    nudge = np.linalg.norm(at.points - view.centre, axis=1, keepdims=True) / view.lens.focal_px
    along = unit(view.project(at.points + nudge * at.tangents) - centre)
    sideways = (view.project(at.points + nudge * at.across) - centre) / nudge
    # Slant and distortion: the pixels, square to the crack in the photo, per unit of true width.
    pixels = np.abs(along[:, 0] * sideways[:, 1] - along[:, 1] * sideways[:, 0])
    out = np.full((3, len(centre)), np.nan)
    ok = np.isfinite(at.bands * pixels) & (pixels > 0)
    for wider, least in ((1, MIN_DEPTH), (WIDER_BANDS, WIDER_DEPTH)):
        bands = wider * (at.bands * pixels)[ok]
        found = _widths_px(grey, centre[ok], along[ok], bands, estimator, least)
        if wider > 1:  # or it is another crack
            found[:, ~(found[0] > (at.bands * pixels)[ok] + SLACK_PX)] = np.nan
        out[:, ok] = np.vstack([found, np.ones(ok.sum())]) / pixels[ok]
        ok &= np.isnan(out[0])
    return out


def _median(values: NDArray) -> NDArray:
    """Of each row's finite values."""
    return np.ma.median(np.ma.masked_invalid(values), axis=1).filled(np.nan)


def combined(width: NDArray, sigma: NDArray, pixel: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """From readings (samples, views): a width, its deviation, and the column that weighs most.

    The views share the crack's own faults, such as dirt, so their number does not shrink the
    deviation. Their scatter adds to it.
    """
    pixel = np.where(np.isnan(width), np.inf, pixel)
    width = np.where(pixel <= MAX_COARSENESS * pixel.min(1, keepdims=True), width, np.nan)
    agree = np.abs(width - _median(width)[:, None]) <= OUTLIER_SIGMAS * sigma
    weight = np.where(agree, sigma, np.inf) ** -2
    with np.errstate(invalid="ignore"):
        weight /= weight.sum(1, keepdims=True)
    width, sigma = np.where(agree, width, 0), np.where(agree, sigma, 0)
    mean = (weight * width).sum(1)
    scatter = (weight * (width - mean[:, None]) ** 2).sum(1) / np.maximum(agree.sum(1) - 1, 1)
    return mean, np.sqrt((weight * sigma**2).sum(1) + scatter), np.nan_to_num(weight).argmax(1)


def without_pores(
    width: NDArray, sigma: NDArray, polyline: NDArray, window: float, step: float
) -> NDArray:
    """`window` is in samples, which are `step` apart. It grows for a pore too large for it."""
    halves = np.fmax(max(round(window / 2), 2), np.ceil(PORE_WIDTHS * width / step)).astype(int)
    usual = np.empty(len(width))
    for own in split_by(polyline):
        for half in np.unique(halves[own]):
            windows = sliding_window_view(
                np.pad(width[own], half, constant_values=np.nan), 2 * half + 1
            )
            usual[own[halves[own] == half]] = _median(windows[halves[own] == half])
    return np.where(width > np.maximum(PORE_FACTOR * usual, usual + 3 * sigma), np.nan, width)


def measure_widths(
    cloud: Cloud,
    cracks: list[Defect],
    views: list[View],
    read: Callable[[str], NDArray],
    settings: Width,
    metres: float | None,
) -> list[Widths]:
    """`read` gives a photo's greys. `metres` is the length of the cameras' unit, if known."""
    if not cracks:
        return []
    window = PORE_WINDOW_WITHOUT_SCALE_PX / STEP_WITHOUT_SCALE_PX
    steps = [STEP_WITHOUT_SCALE_PX * crack.pixel for crack in cracks]
    if metres:
        window, steps = (
            PORE_WINDOW_MM / settings.step_mm,
            [settings.step_mm / 1000 / metres] * len(steps),
        )
    each = [stations(cloud, crack, step) for crack, step in zip(cracks, steps, strict=True)]
    every = Stations(*map(np.concatenate, zip(*each, strict=True)))
    chosen = every.views[:, : settings.views]
    samples, columns = np.nonzero(chosen >= 0)

    def measure(group: NDArray) -> NDArray:
        view = views[chosen[samples[group[0]], columns[group[0]]]]
        at = Stations(*(field[samples[group]] for field in every))
        return measure_in_view(read(view.name), view, at, settings.estimator)

    readings, groups = np.full((3, *chosen.shape), np.nan), split_by(chosen[samples, columns])
    for group, measured in zip(groups, mapped(measure, groups, "Measuring widths"), strict=True):
        readings[:, samples[group], columns[group]] = measured
    width, sigma, column = combined(*readings)
    view = chosen[np.arange(len(chosen)), column]

    found = []
    starts = np.cumsum([len(at.points) for at in each])[:-1]
    for at, step, own in zip(each, steps, np.split(np.arange(len(width)), starts), strict=True):
        kept = without_pores(width[own], sigma[own], at.polyline, window, step)
        found.append(Widths(at.points, kept, sigma[own] + 0 * kept, view[own], at.polyline))
    return found
