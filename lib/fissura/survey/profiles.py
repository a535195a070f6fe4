"""A crack's width from grey profiles across it, which are sampled a pixel apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

# The blurred gap. These four were chosen on real profiles, and serve generated photos unchanged.
BLUR_PX, BLUR_WEIGHT = 0.75, 0.15  # the blur that is expected, and how firmly
INSIDE, INSIDE_WEIGHT = 0.09, 0.3  # the same for a crack's grey, as a share of the surface's
FLANK_BLURS = 3.8  # the surface beside the gap counts less and less, over this many blurs
# The error on real profiles: a fixed part, and a share of the width.
SIGMA_PX, SIGMA_SHARE = 0.2, 0.06
# A valley this wide and pale is fitted again with its own grey. That wins if it errs much less,
# and its floor is too wide for a blurred dark crack.
PALE_PX, PALE_GREY, PALE_WEIGHT, PALE_GAIN, PALE_BLURS = 4, 0.3, 0.001, 0.25, 5
ITERATIONS = 10
BLUR_LIMITS_PX = (0.35, 4.0)

# The rectangle transform.
SURFACE_SHARE = 0.9  # a: the valley is measured below this share of its depth
CRACK_GREY = 20  # b: the grey of a crack wide enough to show its own
WINDOW_PX = 30


@dataclass(frozen=True)
class Gaps:
    """A value for each profile: lengths in pixels, and the rest in shares of the surface's grey."""

    centre: NDArray
    width: NDArray
    blur: NDArray
    step: NDArray  # between the surface's two sides
    depth: NDArray
    misfit: NDArray  # RMS


def sigma_px(width: NDArray, blur: NDArray) -> NDArray:
    """A softer photo than the real profiles' gives a wider margin."""
    return np.hypot(SIGMA_PX * np.sqrt(np.maximum(blur / BLUR_PX, 1)), SIGMA_SHARE * width)


def _first_guess(profiles: NDArray, search: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The place, half-depth width and grey of the deepest valley within `search` of the middle."""
    x = np.arange(profiles.shape[1]) - (profiles.shape[1] - 1) / 2
    smooth = gaussian_filter1d(profiles, 0.6, axis=1)
    lowest = np.where(np.abs(x) <= search[:, None], smooth, np.inf).argmin(1)[:, None]
    floor = np.take_along_axis(smooth, lowest, 1)
    run = np.cumsum(smooth > (1 + floor) / 2, axis=1)
    valley = (run == np.take_along_axis(run, lowest, 1)) & (smooth <= (1 + floor) / 2)
    count = np.maximum(valley.sum(1), 1)
    return (valley * x).sum(1) / count, count, floor[:, 0]


def _fitted(grey: NDArray, expected: NDArray, held: NDArray) -> tuple[NDArray, ...]:
    """The six values, then each pixel's residual, weight and share of the surface's grey."""
    x, blur = np.arange(grey.shape[1]) - (grey.shape[1] - 1) / 2, expected[:, 2]
    values = expected.copy()
    for _ in range(ITERATIONS):
        centre, width, spread, inside, level, slope = values.T[..., None]
        away = x - centre
        left, right = (away + width / 2) / spread, (away - width / 2) / spread
        rise, fall = (
            np.exp(-(edge**2) / 2) / (np.sqrt(2 * np.pi) * spread) for edge in (left, right)
        )
        cover, surface = ndtr(left) - ndtr(right), level + slope * away
        lit, dark = 1 - (1 - inside) * cover, surface * (1 - inside)
        jacobian = np.stack(
            [
                dark * (rise - fall) - slope * lit,
                -dark * (rise + fall) / 2,
                dark * (rise * left - fall * right),
                surface * cover,
                lit,
                lit * away,
            ],
            axis=1,
        )
        weight = np.exp(
            -((np.maximum(np.abs(away) - width / 2, 0) / (FLANK_BLURS * blur[:, None])) ** 2)
        )
        residual, weighted = grey - surface * lit, jacobian * weight[:, None]
        normal = weighted @ jacobian.swapaxes(1, 2) + np.diag(held + 1e-4)
        pull = weighted @ residual[..., None] + (held * (expected - values))[..., None]
        change = np.linalg.solve(normal, pull)[..., 0]
        values += np.clip(change, -0.5 - 0.1 * width, 0.5 + 0.1 * width)
        low = [x[0], 0.05, BLUR_LIMITS_PX[0], 0, 0.05, -1]
        values = np.clip(values, low, [x[-1], len(x), BLUR_LIMITS_PX[1], 0.9, 20, 1])
    return values, residual, weight, lit


def fit_gaps(profiles: NDArray, search: NDArray, blur: NDArray, blur_weight: float) -> Gaps:
    """Least squares for a dark gap under Gaussian blur, in a surface whose grey may slope.

    Blur spreads a thin crack's darkness but keeps its sum, so the width follows from the grey
    inside, which only a wide crack shows. That grey and the blur are held near their usual values.
    """
    grey = profiles / np.maximum(np.median(profiles, axis=1, keepdims=True), 1)
    (place, breadth, floor), ones = _first_guess(grey, search), np.ones(len(grey))
    start = np.c_[
        place, np.maximum(breadth * (1 - floor), 0.3), blur, INSIDE * ones, ones, 0 * ones
    ]
    values, residual, weight, lit = fit = _fitted(
        grey, start, np.array([0, 0, blur_weight, INSIDE_WEIGHT, 0, 0])
    )

    pale = np.flatnonzero((breadth >= PALE_PX) & (floor > PALE_GREY))
    start[:, 1], start[:, 3] = breadth, floor
    other = _fitted(grey[pale], start[pale], np.array([0, 0, PALE_WEIGHT, PALE_WEIGHT, 0, 0]))
    errors = [np.sqrt((other[2] * each**2).sum(1)) for each in (other[1], residual[pale])]
    better = (errors[0] < PALE_GAIN * errors[1]) & (other[0][:, 1] > PALE_BLURS * other[0][:, 2])
    for own, theirs in zip(fit, other, strict=True):
        own[pale[better]] = theirs[better]
    centre, width, spread, _, level, slope = values.T
    misfit = np.sqrt((weight * residual**2).sum(1) / weight.sum(1)) / level
    return Gaps(centre, width, spread, slope * (width + 4 * spread) / level, 1 - lit.min(1), misfit)


def rectangle_width(profile: NDArray) -> float:
    """The rectangle transform of Benz and Rodehorst (2021), or NaN without a valley.

    It is the valley's area below the level a, over the depth a - b of a rectangle of that area.
    """
    third = len(profile) // 3
    middle = third + profile[third:-third].argmin()
    lowest = profile[middle]
    # The grain beside the crack adds to the area, so no more of it is taken than the published
    # window holds, unless the crack is too wide for that.
    dark = np.count_nonzero(profile < (lowest + np.median(profile)) / 2)
    reach = max(WINDOW_PX // 2, 2 * int(dark))
    profile = profile[max(middle - reach, 0) : middle + reach]
    surface = np.median(profile)
    if surface <= lowest:
        return float("nan")
    a, b = lowest + SURFACE_SHARE * (surface - lowest), min(CRACK_GREY, lowest)
    fine = np.interp(np.arange(0, len(profile) - 1, 0.1), np.arange(len(profile)), profile)
    return float(0.1 * np.maximum(a - fine, 0).sum() / (a - b))
