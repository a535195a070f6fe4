"""A long structure in slabs, which jobs of their own can label."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.parallel import WHOLE, Part
from fissura.surface import Mesh, Surface
from fissura.voxels import own_frame, voxel_keys

PROBES, CUBES = 1_000_000, 60


@dataclass(frozen=True, eq=False)
class Slab:
    axis: NDArray
    low: float
    high: float

    @classmethod
    def of(cls, points: NDArray, part: Part) -> "Slab | None":
        """Across the longest axis, each with as many points. None for the whole."""
        if part == WHOLE:
            return None
        some = points[:: len(points) // 100_000 + 1]
        axis = own_frame(some)[1][0]
        borders = [-np.inf, *np.quantile(some @ axis, np.arange(1, part[1]) / part[1]), np.inf]
        return cls(axis, *borders[part[0] : part[0] + 2])

    def holds(self, points: NDArray) -> NDArray:
        along = points @ self.axis
        return (along >= self.low) & (along < self.high)

    def cut(self, surface: Surface) -> Surface:
        held = self.holds(surface.points)
        sampled = int(held[len(held) - surface.sampled :].sum())
        return replace(
            surface, points=surface.points[held], normals=surface.normals[held], sampled=sampled
        )

    def screens(self, mesh: Mesh, views: list[View]) -> Mesh:
        """The part of the mesh that lies no farther along than the slab and its cameras do."""
        cameras, along = [view.centre @ self.axis for view in views], mesh.vertices @ self.axis
        before, behind = along < min([self.low, *cameras]), along > max([self.high, *cameras])
        triangles = mesh.triangles[~(before[mesh.triangles].all(1) | behind[mesh.triangles].all(1))]
        if not len(triangles):
            return mesh
        used = np.zeros(len(along), bool)
        used[triangles] = True
        return Mesh(mesh.vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles])


def may_show(views: list[View], points: NDArray) -> list[bool]:
    """By one point from each coarse cube, so that a sparse part counts as a dense one does."""
    if not len(points):
        return [False] * len(views)
    some = points[:: len(points) // PROBES + 1]
    cube = max(float(np.ptp(some, axis=0).max()) / CUBES, 1e-12)
    probes = some[np.unique(voxel_keys(some - some[0], cube), return_index=True)[1]]
    return [bool(view.may_show(probes, 2 * cube).any()) for view in views]
