"""The undamaged surface round a patch, which its area is measured along."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.classes import BACKGROUND
from fissura.cloud import Cloud
from fissura.survey.outline import Plane
from fissura.voxels import group_means, voxel_groups

NEIGHBOURS, CUBE_PX = 40, 12
SPOTS_ACROSS = 60
FLAT_COSINE = 0.9  # a patch whose surroundings turn further from its PCA plane is bent
MIN_COSINE, MAX_FOLDED_SHARE = 0.35, 0.05


class SoundSurface:
    def __init__(self, cloud: Cloud, pixel: float) -> None:
        sound = np.flatnonzero(cloud.label[: cloud.surface_count] == BACKGROUND)
        cube = voxel_groups(cloud.points[sound], CUBE_PX * pixel)
        self._normals = group_means(cloud.normals[sound], cube)
        self._index = KDTree(group_means(cloud.points[sound], cube))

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
    """The plane to outline a patch in, and its area along the sound surface per area in that plane.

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
