"""A spall's hollow below the sound surface: its extent, its depth and its volume."""

from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree

from fissura.classes import CLASSES, SPALLING
from fissura.cloud import Cloud, Defect
from fissura.config import Doubt
from fissura.survey.dbscan import NOISE, dbscan
from fissura.survey.sound_surface import Reference
from fissura.survey.unfolding import Plane

MIN_RELIEF_PX = 1.5  # several times the noise of stereo
MIN_POINTS = 20
# Of the outline's area, the share that must lie within a spacing of a point.
MIN_COVERED_SHARE = 0.85
WIDEST_GAP = 2.5  # times that reach; a wider one may hide the deepest part
BROAD_FLOOR_POINTS = 8
MIN_DEPTH_TOLERANCES = 2
MEASURABLE_TOLERANCES = 4  # a gently curved wall that passes for flat can sag by less
EXTENDING_SHARE = 0.2  # of the labelled part's depth; less may be the wall's own unevenness
MAX_GROWTH, MAX_DEEPENING = 1.5, 1.5  # beside the labelled part


def _grid(shape: shapely.Geometry, step: float) -> NDArray:
    left, bottom, right, top = shape.bounds
    flat = np.mgrid[left + step / 2 : right : step, bottom + step / 2 : top : step].reshape(2, -1).T
    return flat[shapely.contains_xy(shape, flat)]


def _flux(flat: NDArray, points: NDArray) -> float:
    """The signed volume between the origin and the surface that `flat` lays out."""
    return float(np.linalg.det(points[Delaunay(flat).simplices]).sum() / 6)


def depth_and_volume(
    points: NDArray, shape: shapely.Geometry, sound: Reference
) -> tuple[float, float] | tuple[None, None]:
    """From the surface's `points` on a spall with the outline `shape`; None if too few or too flat.

    The volume is that between two meshes with one rim, which holds at an edge too.
    """
    flat, depth = sound.surface.flat(points), -sound.surface.height(points)
    within = shapely.contains_xy(shape, flat)
    if within.sum() < MIN_POINTS:
        return None, None
    flat, depth, points = flat[within], np.maximum(depth[within], 0), points[within]
    # A lone point may be noise, so each counts no deeper than its deepest neighbour.
    apart, neighbours = KDTree(points).query(points, np.arange(2, 8))
    depth = np.minimum(depth, depth[neighbours].max(1) + sound.tolerance)
    # On a broad floor, the deepest of many points is mostly noise.
    floor = depth[depth > depth.max() - sound.tolerance]
    deepest = float(floor.mean() if len(floor) > BROAD_FLOOR_POINTS else floor.max())
    step = max(sound.spacing / 2, np.sqrt(shape.area) / 100)
    lid, spacing = _grid(shape, step), max(sound.spacing, float(np.median(apart[:, 1])))
    # Below an edge, points unfold farther apart.
    reach = (1.5 if isinstance(sound.surface, Plane) else 2.5) * spacing
    gaps = KDTree(flat).query(lid)[0] / reach
    covered = np.mean(gaps < 1) > MIN_COVERED_SHARE and gaps.max() < WIDEST_GAP
    if deepest < MEASURABLE_TOLERANCES * sound.tolerance or not covered:
        return None, None

    rim = shapely.get_coordinates(shapely.segmentize(shape, step))
    rest = np.r_[rim, _grid(shape.convex_hull - shape, step)]
    middle = points.mean(0)
    rest_at, lid_at = (sound.surface.lifted(each, np.zeros(len(each))) for each in (rest, lid))
    hollow = _flux(np.r_[rest, flat], np.r_[rest_at, points] - middle)
    return deepest, abs(_flux(np.r_[rest, lid], np.r_[rest_at, lid_at] - middle) - hollow)


def unlabelled_hollow(
    points: NDArray, labelled: NDArray, shape: shapely.Geometry, sound: Reference
) -> NDArray:
    """The indices of the surface's `points` that continue the hollow of the `labelled` ones.

    None do if it goes on much farther or deeper: that is a joint, a step or another face.
    """
    depth, nothing = -sound.surface.height(points), np.empty(0, int)
    if labelled.sum() < MIN_POINTS:
        return nothing
    own = np.quantile(depth[labelled], 0.98)
    deep = np.flatnonzero(
        depth > max(MIN_DEPTH_TOLERANCES * sound.tolerance, EXTENDING_SHARE * own)
    )
    if not labelled[deep].any():
        return nothing
    piece = dbscan(points[deep], 2.2 * sound.spacing, 3)
    joined = deep[np.isin(piece, np.setdiff1d(piece[labelled[deep]], NOISE)) & ~labelled[deep]]
    away = shapely.distance(shape, shapely.points(sound.surface.flat(points[joined])))
    if not MIN_POINTS / 2 < (away > sound.spacing).sum() < MAX_GROWTH * labelled.sum():
        return nothing
    closed = away.max() < np.sqrt(shape.area) and depth[joined].max() < MAX_DEEPENING * own
    return joined if closed else nothing


def _is_flat(cloud: Cloud, spall: Defect) -> bool:
    rim = Plane.through(np.concatenate(spall.polylines))
    relief = np.abs((cloud.points[spall.members] - rim.origin) @ rim.axes[2])
    return bool(np.percentile(relief, 90) < MIN_RELIEF_PX * spall.pixel)


def without_flat_spalls(cloud: Cloud, areas: list[Defect], settings: Doubt) -> list[Defect]:
    """Only a spall that is doubtful, flat and without a bar is dropped."""
    with_bar = {part for area in areas for part in area.parts}
    kept = [
        index
        for index, area in enumerate(areas)
        if area.kind != CLASSES[SPALLING]
        or index in with_bar
        or cloud.confidence[area.members].mean() >= settings.below_confidence
        or not _is_flat(cloud, area)
    ]
    return [replace(areas[n], parts=tuple(map(kept.index, areas[n].parts))) for n in kept]
