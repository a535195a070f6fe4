"""Spalling, corrosion and exposed rebar: which patches belong together, and their areas."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_fill_holes
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from fissura.classes import CLASSES, CORROSION, SPALLING
from fissura.cloud import Cloud, Cluster, Defect
from fissura.config import Outline
from fissura.survey.outline import Raster
from fissura.survey.patches import Patches
from fissura.survey.sound_surface import SoundSurface
from fissura.survey.unfolding import Plane
from fissura.voxels import split_by

TOUCH_PX = 10
CELL_PX = 3
MIN_BAR_REACH_PX = 25  # a spall is closed by this much at least to find a bar across it
INSIDE_SHARE = 0.5  # of a rust patch
BAR_SHARE_OF_SPALL, WALLED_SHARE = 0.02, 0.6
FRINGE_PX, FRINGE_SHARE = 15, 0.15


def _touching(cloud: Cloud, spalls: list[Cluster], rusts: list[Cluster]) -> list[list[int]]:
    """For each rust patch, the spalls beside it."""
    if not spalls:
        return [[] for _ in rusts]
    owner = np.repeat(np.arange(len(spalls)), [len(spall.members) for spall in spalls])
    index = KDTree(cloud.points[np.concatenate([spall.members for spall in spalls])])
    found = (
        index.query(cloud.points[r.members], distance_upper_bound=TOUCH_PX * r.pixel)[1]
        for r in rusts
    )
    return [np.unique(owner[near[near < len(owner)]]).tolist() for near in found]


def _distance_to_zero(image: NDArray) -> NDArray:
    return cv2.distanceTransform(image.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _thickness_cells(flat: NDArray, cell: float) -> float:
    return 2 * float(_distance_to_zero(Raster.over(flat, cell, 3).covered(flat)).max())


def _is_fringe(spall: NDArray, rust: NDArray, pixel: float) -> bool:
    """Whether a 'spall' is only the thin margin that a model leaves round a broad stain."""
    plane = Plane.through(rust)
    broad_px = CELL_PX * _thickness_cells(plane.flat(rust), CELL_PX * pixel)
    margin = min(FRINGE_PX, FRINGE_SHARE * broad_px) * pixel
    return np.isfinite(KDTree(rust).query(spall, distance_upper_bound=margin)[0]).mean() > 0.9


def _closed(image: NDArray, reach: float) -> NDArray:
    return binary_fill_holes(_distance_to_zero(_distance_to_zero(image == 0) <= reach) > reach)


def _has_bar(spall: NDArray, rust: NDArray, between: NDArray) -> bool:
    """Whether some rust `between` parts of the spall is walled in by it, and is no mere notch."""
    count, piece = cv2.connectedComponents((between & (spall == 0)).astype(np.uint8))
    halves = cv2.connectedComponents(spall)[1]
    for number in range(1, count):
        own = (piece == number).astype(np.uint8)
        beside = halves[cv2.dilate(own, np.ones((3, 3), np.uint8)) > own]
        large = own.sum() > min(BAR_SHARE_OF_SPALL * spall.sum(), INSIDE_SHARE * rust.sum())
        if (beside > 0).mean() > WALLED_SHARE and (large or len(np.unique(beside[beside > 0])) > 1):
            return True
    return False


def _rust_within(spall: NDArray, rust: NDArray, pixel: float) -> NDArray:
    """Which of a rust patch's points lie inside or across a spall; none if it only runs from it."""
    plane = Plane.through(np.r_[spall, rust])
    spall, rust, cell = plane.flat(spall), plane.flat(rust), CELL_PX * pixel
    reach = _thickness_cells(rust, cell) + TOUCH_PX / CELL_PX
    raster = Raster.over(np.r_[spall, rust], cell, int(reach) + 3)
    hollow, rusty = raster.covered(spall), raster.covered(rust)
    # A bar is narrow beside its spall, however broad the stain that runs from it.
    bar_reach = min(reach, max(_thickness_cells(spall, cell) / 4, MIN_BAR_REACH_PX / CELL_PX))
    between = _closed(hollow, bar_reach) & (rusty > 0)
    if between[raster.cells(rust)].mean() > INSIDE_SHARE or _has_bar(hollow, rusty, between):
        return _closed(hollow, reach)[raster.cells(rust)]
    return np.zeros(len(rust), bool)


def outline_areas(cloud: Cloud, clusters: list[Cluster], settings: Outline) -> list[Defect]:
    """Corrosion first, then each spall, followed by its exposed rebar if it has any."""
    spalls, rusts = (
        [c for c in clusters if c.kind == CLASSES[code]] for code in (SPALLING, CORROSION)
    )
    if not spalls and not rusts:
        return []
    found = [cloud.points[each.members] for each in spalls + rusts]
    sound = SoundSurface(cloud, float(np.median([c.pixel for c in spalls + rusts])), found)

    patches = Patches(cloud, sound, settings)
    links, inside, fringes = [], {}, set()
    for number, beside in enumerate(_touching(cloud, spalls, rusts)):
        rust, pixel = cloud.points[rusts[number].members], rusts[number].pixel
        near = {len(rusts) + n: cloud.points[spalls[n].members] for n in beside}
        fringes |= {n for n, spall in near.items() if _is_fringe(spall, rust, pixel)}
        if near := {n: spall for n, spall in near.items() if n not in fringes}:
            within = _rust_within(np.concatenate(list(near.values())), rust, pixel)
            inside[number], index = rusts[number].members[within], KDTree(rust[within])
            gaps = {
                n: index.query(p, distance_upper_bound=TOUCH_PX * pixel)[0] for n, p in near.items()
            }
            links += [(number, n) for n, gap in gaps.items() if np.isfinite(gap).any()]
    graph = coo_array(
        (np.ones(len(links)), np.reshape(links, (-1, 2)).T.astype(int)),
        (len(rusts) + len(spalls),) * 2,
    )

    corrosion: dict[int, Defect] = {}
    hollows: list[Defect] = []
    for group in split_by(connected_components(graph, directed=False)[1]):
        bars = [int(n) for n in group if n < len(rusts)]
        hollow = [
            spalls[n - len(rusts)].members for n in group if n >= len(rusts) and n not in fringes
        ]
        if not hollow:
            continue
        spall, more = patches.spall(np.concatenate(hollow + [inside[n] for n in bars]))
        hollows.append(spall)
        if bars:
            union, *own = patches.rebar(
                np.concatenate(hollow), [rusts[n].members for n in bars], more
            )
            corrosion.update(zip(bars, own, strict=True))
            parts = len(rusts) + len(hollows) - 1, *bars
            hollows.append(replace(union, parts=parts, depth=spall.depth, volume=spall.volume))
    return [
        corrosion.get(n) or patches.rust(rust.members) for n, rust in enumerate(rusts)
    ] + hollows
