"""Crack widths by the rectangle transform (section 7.3 of the photo paper)."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from fissura.camera import View, unit
from fissura.cloud import Cloud, Defect, Widths
from fissura.config import Width
from fissura.formats.images import read_photo
from fissura.parallel import mapped
from fissura.polylines import even_distances, points_at, resampled
from fissura.voxels import split_by

SURFACE_SHARE = 0.9  # a: the valley is measured below this share of its depth
CRACK_GREY = 20  # b: the grey of a crack wide enough to show its own
MIN_CONTRAST_GREY = 8
MIN_CONTRAST_TO_TEXTURE = 3
MIN_WIDTH_PX = 0.3  # the transform errs by this much on real cracks
WINDOW_PX = 30
PROFILE_PX = 33
MAX_PROFILE_PX = 500
ALONG_PX = np.arange(-2, 3)  # profiles this far apart are averaged, against the grain
TANGENT_PX = 6
JUNCTION_PX = 12  # this near a furcation, a profile would cross two cracks
STEP_WITHOUT_SCALE_PX = 20
NORMAL_POINTS = 150


def profile_width(grey: ArrayLike) -> float:
    """The width in pixels of a crack near the middle of a profile of 8-bit greys, a pixel apart.

    The rectangle transform of Benz and Rodehorst (2021): the valley's area below the level a,
    over the depth a - b of a rectangle of the same area. NaN if the profile shows no valley.
    """
    profile = np.asarray(grey, float)
    if profile.ndim != 1 or len(profile) < 3 or not np.isfinite(profile).all():
        raise ValueError("a profile is a 1D array of at least three finite grey values")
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


def _width_px(grey: NDArray, centre: NDArray, along: NDArray, band_px: float) -> float:
    """The width across the unit direction `along`, at a point of a photo."""
    reach = int(min(max(PROFILE_PX, 3 * band_px), MAX_PROFILE_PX)) // 2
    across = np.arange(-reach, reach + 1)[:, None] * [-along[1], along[0]]
    where = centre - 0.5 + across + ALONG_PX[:, None, None] * along
    if not ((where >= 0) & (where <= np.array(grey.shape[::-1]) - 1)).all():
        return np.nan
    profile = map_coordinates(grey, where.T[::-1], float, order=1).mean(1)
    third = len(profile) // 3
    left, right, lowest = profile[:third], profile[-third:], profile[third:-third].min()
    # An edge, a shadow or a rough skin beside the crack would be measured as part of it.
    texture = np.std(np.r_[left, right])
    if np.median(profile) - lowest < max(MIN_CONTRAST_GREY, MIN_CONTRAST_TO_TEXTURE * texture):
        return np.nan
    width = profile_width(profile)
    return width if width >= MIN_WIDTH_PX else np.nan


def _samples(cloud: Cloud, crack: Defect, step: float) -> tuple[NDArray, ...]:
    """Per sample: its position, tangent, direction across, band width, polyline and best view."""
    points, tangents = [], []
    for line in crack.polylines:
        along = even_distances(line, step)
        reach = TANGENT_PX * crack.pixel
        points.append(points_at(line, along))
        tangents.append(unit(points_at(line, along + reach) - points_at(line, along - reach)))
    point, tangent = np.concatenate(points), np.concatenate(tangents)
    count = min(NORMAL_POINTS, len(crack.members))
    index = KDTree(cloud.points[crack.members])
    near = crack.members[index.query(point, np.arange(1, count + 1))[1]]
    normals = cloud.normals[near]
    normal = np.linalg.eigh(normals.swapaxes(1, 2) @ normals)[1][..., -1]
    across = unit(np.cross(normal, tangent))

    # The labelled band's width, as twice the distance that holds nearly all of its points.
    offset = KDTree(resampled(crack.polylines, crack.pixel)).query(index.data)[0]
    nearest = KDTree(point).query(index.data)[1]
    band = np.zeros(len(point))
    for stretch in split_by(nearest):
        band[nearest[stretch[0]]] = 2 * np.percentile(offset[stretch], 95)

    ends, meeting = np.unique(
        [p[i] for p in crack.polylines for i in (0, -1)], axis=0, return_counts=True
    )
    if (meeting > 1).any():
        gap = KDTree(ends[meeting > 1]).query(point)[0]
        band[gap < np.maximum(JUNCTION_PX * crack.pixel, band)] = np.nan
    polyline = np.repeat(np.arange(len(points)), [len(along) for along in points])
    return point, tangent, across, band, polyline, cloud.best_view[near[:, 0]]


def measure_in_view(
    grey: NDArray, view: View, points: NDArray, tangents: NDArray, across: NDArray, bands: NDArray
) -> NDArray:
    """Widths on the surface, in the cameras' unit; `bands` bound them from above."""
    centre = view.project(points)
    nudge = np.linalg.norm(points - view.centre, axis=1, keepdims=True) / view.lens.focal_px
    along = unit(view.project(points + nudge * tangents) - centre)
    sideways = (view.project(points + nudge * across) - centre) / nudge
    # Slant and distortion: the pixels, square to the crack in the photo, per unit of true width.
    pixels = np.abs(along[:, 0] * sideways[:, 1] - along[:, 1] * sideways[:, 0])
    widths = np.full(len(points), np.nan)
    for i in np.flatnonzero(np.isfinite(bands * pixels) & (pixels > 0)):
        widths[i] = _width_px(grey, centre[i], along[i], bands[i] * pixels[i]) / pixels[i]
    return widths


def measure_widths(
    cloud: Cloud,
    cracks: list[Defect],
    views: list[View],
    folder: Path,
    settings: Width,
    metres: float | None,
) -> list[Widths]:
    """Samples along each crack. `metres` is the length of the cameras' unit, if known."""
    if not cracks:
        return []
    steps = [
        settings.step_mm / 1000 / metres if metres else STEP_WITHOUT_SCALE_PX * c.pixel
        for c in cracks
    ]
    samples = [_samples(cloud, crack, step) for crack, step in zip(cracks, steps, strict=True)]
    *geometry, _, best = (np.concatenate(column) for column in zip(*samples, strict=True))

    def measure(group: NDArray) -> NDArray:
        view = views[best[group[0]]]
        grey = read_photo(folder / view.name, grey=True)
        return measure_in_view(grey, view, *(column[group] for column in geometry))

    widths = np.empty(len(best))
    groups = split_by(best)
    for group, measured in zip(groups, mapped(measure, groups, "Measuring widths"), strict=True):
        widths[group] = measured
    per_crack = np.split(widths, np.cumsum([len(sample[0]) for sample in samples])[:-1])
    return [Widths(s[0], width, s[-1], s[-2]) for s, width in zip(samples, per_crack, strict=True)]
