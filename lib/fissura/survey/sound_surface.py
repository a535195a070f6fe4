"""The undamaged surface round a patch, which its area is measured along."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.classes import BACKGROUND, IGNORE
from fissura.cloud import Cloud
from fissura.cubes import group_means, voxel_groups
from fissura.survey.cluster import extent
from fissura.survey.unfolding import Extrusion, Plane, Unfolding, fit_extrusion
from fissura.voxels import voxel_keys

NEIGHBOURS, CUBE_PX = 40, 12
MANY_POINTS, CELL_PX, REACH_EXTENTS = 1_000_000, 200, 2.2
SPOTS_ACROSS = 60
FLAT_COSINE = 0.9  # a patch whose surroundings turn further from its PCA plane is bent
BACK_COSINE = -0.5
MIN_COSINE, MAX_FOLDED_SHARE = 0.35, 0.05
SHAPE_CUBE_PX = 4  # a denser surface is averaged before depths are taken from it
MARGIN_SPACINGS, MARGIN_SHARE, MAX_FIT_POINTS = 6, 0.2, 4000
MIN_FIT_POINTS, PLANE_TRIALS = 20, 60
# A point fits a surface within the greatest of these: in noises, pixels and shares of the patch.
FIT_NOISES, FIT_PX, FIT_SHARE = 3.5, 1.0, 0.002
GOOD_FIT, BENT_FIT, FAIR_FIT = 0.93, 0.83, 0.6  # shares of the points


@dataclass(frozen=True)
class Reference:
    """The undamaged surface, as it would run on through a patch."""

    surface: Unfolding
    spacing: float  # of the points that it was fitted to
    tolerance: float  # within which they lie on it


def _best_plane(points: NDArray, normals: NDArray, tolerance: float) -> Plane:
    """Of the points' own tangent planes the one that most lie on, fitted to those."""
    trials = slice(None, None, len(points) // PLANE_TRIALS + 1)
    heights = (points[None] - points[trials, None]) @ normals[trials, :, None]
    near = np.abs(heights[..., 0]) < 3 * tolerance
    best = near.sum(1).argmax()
    plane = Plane.through(points[near[best]], normals[trials][best])
    for factor in (2, 1, 1):
        if (near := np.abs(plane.height(points)) < factor * tolerance).sum() > 3:
            plane = Plane.through(points[near], plane.axes[2])
    return plane


def _fit(surface: Unfolding, points: NDArray, tolerance: float) -> float:
    return float(np.mean(np.abs(surface.height(points)) < tolerance))


def _best_extrusion(
    points: NDArray, normals: NDArray, patch: NDArray, spacing: float, tolerance: float
) -> Extrusion | None:
    found = [fit_extrusion(points, normals, spacing, tolerance)]
    if found[0] and _fit(found[0], points, tolerance) < GOOD_FIT:
        # The section may be a ring round a column. Open it where it is farthest from the patch.
        across = found[0].axes[:2].T
        cut = KDTree(patch[:: len(patch) // 5000 + 1] @ across).query(points @ across)[0].argmax()
        apart = np.linalg.norm((points - points[cut]) @ across, axis=1)
        if (kept := apart > 2 * max(spacing, 2 * tolerance)).sum() > MIN_FIT_POINTS:
            found.append(fit_extrusion(points[kept], normals[kept], spacing, tolerance))
    fits = {each: _fit(each, points, tolerance) for each in found if each}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] > BENT_FIT else None


def _round_patches(points: NDArray, patches: list[NDArray], pixel: float) -> NDArray:
    """Whether each point lies in a coarse cell that some patch's measures may reach."""
    reaches = [REACH_EXTENTS * extent(patch) + CELL_PX * pixel for patch in patches]
    cell, origin, cells = max(CELL_PX * pixel, max(reaches) / 20), points[0], []
    for patch, reach in zip(patches, reaches, strict=True):
        low, high = ((patch.mean(0) - origin + side) // cell for side in (-reach, reach))
        cells.append(voxel_keys(np.mgrid[tuple(map(slice, low, high + 1))].reshape(3, -1).T, 1))
    known, starts = np.unique(np.concatenate(cells)), range(0, len(points), MANY_POINTS)
    keys = (voxel_keys(points[start : start + MANY_POINTS] - origin, cell) for start in starts)
    return np.concatenate([known.take(np.searchsorted(known, k), mode="clip") == k for k in keys])


class SoundSurface:
    def __init__(self, cloud: Cloud, pixel: float, patches: list[NDArray] | None = None) -> None:
        """Of a large cloud, it takes only what lies round the `patches`, if those are known."""
        labels = cloud.label[: cloud.surface_count]
        if patches and len(labels) > 3 * MANY_POINTS:
            near = _round_patches(cloud.points[: len(labels)], patches, pixel)
            labels = np.where(near, labels, IGNORE)
        sound = np.flatnonzero(labels == BACKGROUND)
        points = cloud.points.take(sound, axis=0)
        cube = voxel_groups(points, CUBE_PX * pixel)
        self._normals = group_means(cloud.normals.take(sound, axis=0), cube)
        self._index = KDTree(group_means(points, cube), balanced_tree=False)
        self._cloud, self._labels = cloud, labels[: len(labels) - cloud.sampled]

    @cached_property
    def _seen(self) -> KDTree:
        points = self._cloud.points.take(np.flatnonzero(self._labels != IGNORE), axis=0)
        return KDTree(points, 2048, compact_nodes=False, balanced_tree=False)

    def shape_near(self, points: NDArray, pixel: float, margin: float) -> NDArray:
        """The surface's measured points round a patch, damaged or not."""
        middle = points.mean(0)
        reach = np.linalg.norm(points - middle, axis=1).max() + margin
        rows = np.sort(
            np.array(self._seen.query_ball_point(middle, reach, return_sorted=False), int)
        )
        near = self._seen.data.take(rows, axis=0)
        return group_means(near, voxel_groups(near, SHAPE_CUBE_PX * pixel))

    def _round(self, patch: NDArray, outward: NDArray) -> tuple[NDArray, float, float]:
        """The sound points in a band round a patch, their spacing and their noise."""
        near = np.unique(self._index.query(patch[:: len(patch) // 200 + 1])[1])
        distances, own = self._index.query(self._index.data[near], np.arange(1, 10))
        around = self._index.data[own] - self._index.data[own].mean(1, keepdims=True)
        noise = np.sqrt(
            np.median(np.linalg.eigvalsh(around.swapaxes(1, 2) @ around)[:, 0]).clip(0) / 6
        )
        spacing, middle = float(np.median(distances[:, 2])), patch.mean(0)
        reach = np.linalg.norm(patch - middle, axis=1).max()
        margin = max(MARGIN_SPACINGS * spacing, 2 * MARGIN_SHARE * reach)
        near = np.array(
            self._index.query_ball_point(middle, reach + margin, return_sorted=True), int
        )
        some = np.s_[:: len(patch) // 5000 + 1]
        gaps, beside = KDTree(patch[some]).query(
            self._index.data[near], np.arange(min(len(patch), 12)) + 1
        )
        # The back of a thin member lies as near as the surface round the patch does.
        facing = (unit(outward[some][beside].sum(1)) * self._normals[near]).sum(1) > BACK_COSINE
        band = near[(gaps[:, 0] > spacing / 2) & (gaps[:, 0] < margin) & facing]
        return band[:: len(band) // MAX_FIT_POINTS + 1], spacing, float(noise)

    def reference(self, patch: NDArray, outward: NDArray, pixel: float) -> Reference | None:
        """A plane or an extrusion, or None where neither fits the surface round the patch."""
        if self._index.n < MIN_FIT_POINTS:
            return None
        band, spacing, noise = self._round(patch, outward)
        if len(band) < MIN_FIT_POINTS:
            return None
        points, normals = self._index.data[band], unit(self._normals[band])
        tolerance = max(FIT_NOISES * noise, FIT_PX * pixel, FIT_SHARE * extent(patch))

        plane = _best_plane(points, normals, tolerance)
        if (share := _fit(plane, points, tolerance)) >= GOOD_FIT:
            return Reference(plane, spacing, tolerance)
        if extrusion := _best_extrusion(points, normals, patch, spacing, tolerance):
            return Reference(extrusion, spacing, tolerance)
        # A plane that only some points fit must at least face the way that the patch does.
        facing = abs(Plane.through(patch).axes[2] @ plane.axes[2]) > FLAT_COSINE
        return Reference(plane, spacing, tolerance) if share > FAIR_FIT and facing else None

    def near(self, points: NDArray) -> NDArray:
        middle = points.mean(0)
        reach = np.linalg.norm(points - middle, axis=1).max()
        return self._index.data[self._index.query_ball_point(middle, reach)]

    def normals(self, points: NDArray) -> NDArray:
        """The prevailing normal near each point; beside a corner, that of one face, not a blend."""
        if not self._index.n:
            return np.empty((0, 3))
        near = self._normals[
            self._index.query(points, np.arange(min(NEIGHBOURS, self._index.n)) + 1)[1]
        ]
        axes = np.linalg.eigh(near.swapaxes(1, 2) @ near)[1][..., -1]
        return axes * np.where((axes * near.sum(1)).sum(1, keepdims=True) < 0, -1, 1)


def _midway(normals: NDArray) -> NDArray:
    """The axis of the narrowest cone round some directions."""
    axis = normals[0]
    for step in range(2, 200):
        axis = axis + (normals[(normals @ axis).argmin()] - axis) / step
    return unit(axis)


def facing(points: NDArray, sound: SoundSurface, pixel: float) -> tuple[Plane, float | None]:
    """For a patch that does not unfold: a plane, and its true area per area in that plane.

    That is the PCA plane, or at a corner the plane midway between the faces. There is no factor if
    the patch folds over in any plane.
    """
    plane = Plane.through(points)

    def normals_over(plane: Plane) -> NDArray:
        flat = plane.flat(points)
        cube = voxel_groups(flat, max(3 * pixel, np.ptp(flat[:, 0]) / SPOTS_ACROSS))
        return sound.normals(group_means(points, cube))

    normals = normals_over(plane)
    if not len(normals):
        return plane, 1.0
    if np.abs(normals @ plane.axes[2]).min() < FLAT_COSINE:
        normal = _midway(normals)
        plane = Plane.through(points - np.outer((points - plane.origin) @ normal, normal))
        normals = normals_over(plane)
    cosines = normals @ plane.axes[2]
    cosines *= np.sign(cosines.sum())
    if (cosines < MIN_COSINE).mean() > MAX_FOLDED_SHARE:
        return plane, None
    return plane, float(np.mean(1 / np.maximum(cosines, MIN_COSINE)))
