"""Whether two surveys' photos differ on an area: in texture, as at a spall, or in hue, for rust."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View, pixel_grid
from fissura.change.epoch import Epoch
from fissura.change.findings import NEW, NOT_OBSERVED, UNCHANGED
from fissura.change.pair import Pair
from fissura.classes import CLASSES, CORROSION, SPALLING

STEP_PX, MAX_SAMPLES, SURROUNDINGS_PX = 2, 100_000, 40
SHOWS_FROM_PX = 80  # across; a smaller area needs photos about as fine as its own
MIN_SEEN_SHARE, MIN_SAMPLES, SHIFTS = 0.7, 12, 2
MIN_HUE, HUE_FACTOR = 0.1, 3  # of the logarithm of red over blue; beside the surroundings'
LIKE_SHARE, MIN_CORRELATION = 0.6, 0.25  # of the surroundings' correlation; and what they need


def _on_surface(
    epoch: Epoch, view: View, pixels: NDArray, middle: NDArray, reach: float
) -> NDArray:
    """Between the nearest of the surface's points, as the photo shows them."""
    points = epoch.points[epoch.index.query_ball_point(middle, reach)]
    points = np.vstack([middle, points[:: len(points) // MAX_SAMPLES + 1]])
    gaps, near = KDTree(np.nan_to_num(view.project(points), nan=-1e6)).query(pixels, [1, 2, 3, 4])
    near, weights = near.clip(max=len(points) - 1), 1 / (gaps + 1) ** 2
    distance = np.average(np.linalg.norm(points - view.centre, axis=1)[near], -1, weights)
    return view.centre + view.rays(pixels) * distance[..., None]


def _colours(epoch: Epoch, number: int, points: NDArray) -> NDArray:
    """Logarithms, so that the exposure is one offset."""
    pixels = np.nan_to_num(epoch.views[number].project(points), nan=-9) / 2 - 0.5
    sampled = cv2.remap(epoch.colours(number), pixels.astype(np.float32), None, cv2.INTER_LINEAR)
    return np.log(sampled + np.float32(4))


def _detail(colours: NDArray) -> NDArray:
    grey = colours.mean(2)
    detail = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 2.5)
    return detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2) + 1e-6)


def _correlation(own: NDArray, other: NDArray, where: NDArray) -> float:
    """At the best of some small shifts, since a hollow's shape is not known to the pixel."""
    shifts = pixel_grid(*[np.arange(-SHIFTS, SHIFTS + 1)] * 2).reshape(-1, 2)
    moved = (np.roll(other, shift, (0, 1))[where] for shift in shifts)
    return max(
        float(own[where] @ m / (np.linalg.norm(own[where]) * np.linalg.norm(m) + 1e-9))
        for m in moved
    )


def likeness(
    pair: Pair,
    kind: str,
    vertices: NDArray,
    view: View,
    gained: shapely.Geometry,
    either: shapely.Geometry,
) -> str:
    """NEW if the photos differ on the `gained` part of the `view`, UNCHANGED if not, and
    NOT_OBSERVED if the other survey does not show it. `either` is the area in both surveys."""
    middle, own_px = (
        vertices[np.linalg.norm(vertices - vertices.mean(0), axis=1).argmin()],
        np.median(np.linalg.norm(vertices - view.centre, axis=1)) / view.lens.focal_px,
    )
    low, high = np.reshape(either.buffer(SURROUNDINGS_PX).bounds, (2, 2)).clip(0, view.lens.size)
    step = max(
        STEP_PX * pair.pixel_at(vertices) / own_px, np.sqrt((high - low).prod() / MAX_SAMPLES)
    )
    pixels = pixel_grid(*(np.arange(a, b, step) for a, b in zip(low, high, strict=True)))
    inside = shapely.contains_xy(gained, *pixels.transpose(2, 0, 1))
    if inside.sum() < MIN_SAMPLES:
        return NOT_OBSERVED
    size = float(np.linalg.norm(vertices - middle, axis=1).max())
    points = _on_surface(pair.own, view, pixels, middle, size + 2 * SURROUNDINGS_PX * own_px)
    _, other, sharp = pair.sights(points[inside][:: inside.sum() // 500 + 1], size / SHOWS_FROM_PX)
    if sharp.mean() < MIN_SEEN_SHARE:
        return NOT_OBSERVED
    number = int(np.bincount(other.photo[sharp]).argmax())
    there = pair.there(points.reshape(-1, 3)).reshape(points.shape)
    shown = pair.other.shows(number, there)
    around = shown & shapely.contains_xy(
        either.buffer(SURROUNDINGS_PX) - either.buffer(3 * step), *pixels.transpose(2, 0, 1)
    )
    if min((inside := inside & shown).sum(), around.sum()) < MIN_SAMPLES:
        return NOT_OBSERVED

    now, then = (
        _colours(pair.own, pair.own.numbers[view.name], points),
        _colours(pair.other, number, there),
    )
    hue = cv2.GaussianBlur((now - then) @ np.array([1, 0, -1], np.float32), (0, 0), 0.7)
    hue -= np.median(hue[around])
    redder = np.median(hue[inside]) > MIN_HUE + HUE_FACTOR * np.median(np.abs(hue[around]))
    own, usual = (_correlation(_detail(now), _detail(then), each) for each in (inside, around))
    if usual < MIN_CORRELATION:  # blur, glare or a cover
        return NOT_OBSERVED
    broken = own < LIKE_SHARE * usual
    differs = {CLASSES[CORROSION]: redder, CLASSES[SPALLING]: broken}.get(kind, redder or broken)
    return NEW if differs else UNCHANGED
