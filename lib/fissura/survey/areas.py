"""Spalling, corrosion and exposed rebar: which patches belong together, and their areas."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_fill_holes
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from fissura.classes import BACKGROUND, CLASSES, CORROSION, EXPOSED_REBAR, SPALLING
from fissura.cloud import Cloud, Cluster, Defect
from fissura.config import Outline
from fissura.survey.outline import Plane, Raster, outline
from fissura.voxels import group_means, split_by, voxel_groups

TOUCH_PX = 10
CELL_PX = 3
INSIDE_SHARE = 0.5  # of a rust patch; or else it must reach into the spall by its own thickness
FRINGE_PX, FRINGE_SHARE = 15, 0.15
SOUND_NEIGHBOURS = 40
SOUND_CUBE_PX = 12
MIN_COSINE = 0.35  # where the sound surface turns further from the PCA plane, it folds over
MAX_FOLDED_SHARE = 0.05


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
    thin, broad = (_thickness_cells(plane.flat(p), CELL_PX * pixel) for p in (spall, rust))
    return thin < min(FRINGE_PX / CELL_PX, FRINGE_SHARE * broad)


def _rust_within(spall: NDArray, rust: NDArray, pixel: float) -> NDArray:
    """Which of a rust patch's points lie inside or across a spall; none if it only runs from it."""
    plane = Plane.through(np.r_[spall, rust])
    spall, rust, cell = plane.flat(spall), plane.flat(rust), CELL_PX * pixel
    thickness = _thickness_cells(rust, cell)
    # Closing the spall by the rust's thickness bridges a bar, but adds little beside a stain.
    reach = thickness + TOUCH_PX / CELL_PX
    raster = Raster.over(np.r_[spall, rust], cell, int(reach) + 3)
    grown = _distance_to_zero(raster.covered(spall) == 0) <= reach
    closed = binary_fill_holes(_distance_to_zero(grown) > reach)
    within = closed[raster.cells(rust)]
    deep = np.count_nonzero(closed & (raster.covered(rust) > 0)) > thickness**2
    return within & (deep or within.mean() > INSIDE_SHARE)


class _SoundSurface:
    """The direction of the undamaged surface near any point."""

    def __init__(self, cloud: Cloud, pixel: float) -> None:
        sound = np.flatnonzero(cloud.label[: cloud.surface_count] == BACKGROUND)
        cube = voxel_groups(cloud.points[sound], SOUND_CUBE_PX * pixel)
        # Outer products average the axes of normals that point either way.
        normals = cloud.normals[sound]
        self._axes = group_means(np.einsum("ni,nj->nij", normals, normals).reshape(-1, 9), cube)
        self._index = KDTree(group_means(cloud.points[sound], cube))

    def near(self, points: NDArray) -> NDArray:
        middle = points.mean(0)
        reach = np.linalg.norm(points - middle, axis=1).max()
        return self._index.data[self._index.query_ball_point(middle, reach)]

    def stretch(self, points: NDArray, plane: Plane, pixel: float) -> float | None:
        """The area along this surface per area in `plane`; None if the patch folds over."""
        if not self._index.n:
            return 1.0
        flat = plane.flat(points)
        cell = max(CELL_PX * pixel, np.ptp(flat[:, 0]) / 60)
        spots = group_means(points, voxel_groups(flat, cell))
        near = self._index.query(spots, np.arange(1, min(SOUND_NEIGHBOURS, self._index.n) + 1))[1]
        normals = np.linalg.eigh(self._axes[near].sum(1).reshape(-1, 3, 3))[1][..., -1]
        cosines = np.abs(normals @ plane.axes[2])
        if (cosines < MIN_COSINE).mean() > MAX_FOLDED_SHARE:
            return None
        return float(np.mean(1 / np.maximum(cosines, MIN_COSINE)))


def outline_areas(cloud: Cloud, clusters: list[Cluster], settings: Outline) -> list[Defect]:
    """Corrosion first, then each spall, followed by its exposed rebar if it has any."""
    spalls, rusts = (
        [c for c in clusters if c.kind == CLASSES[code]] for code in (SPALLING, CORROSION)
    )
    if not spalls and not rusts:
        return []
    sound = _SoundSurface(cloud, float(np.median([c.pixel for c in spalls + rusts])))

    def measured(kind: str, pieces: list[NDArray], parts: tuple[int, ...] = ()) -> Defect:
        members = np.concatenate(pieces)
        points, pixel = cloud.points[members], float(np.median(cloud.pixel[members]))
        rings, area, plane = outline(points, sound.near(points), settings.alpha_radius_px * pixel)
        stretch = sound.stretch(points, plane, pixel)
        return Defect(
            kind, members, pixel, rings, area * stretch if area and stretch else None, parts
        )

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

    defects = [measured(rust.kind, [rust.members]) for rust in rusts]
    for group in split_by(connected_components(graph, directed=False)[1]):
        bars = [int(n) for n in group if n < len(rusts)]
        hollow = [
            spalls[n - len(rusts)].members for n in group if n >= len(rusts) and n not in fringes
        ]
        if hollow:
            defects.append(measured(CLASSES[SPALLING], hollow + [inside[n] for n in bars]))
        if hollow and bars:
            union = hollow + [rusts[n].members for n in bars]
            defects.append(measured(EXPOSED_REBAR, union, (len(defects) - 1, *bars)))
    return defects
