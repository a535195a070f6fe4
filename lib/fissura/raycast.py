"""Rays against a mesh, through Open3D."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fissura.o3d import o3d
from fissura.parallel import threads
from fissura.surface import Mesh


@dataclass(frozen=True, eq=False)
class Hits:
    distance: NDArray  # infinite where a ray meets nothing
    normal: NDArray
    triangle: NDArray
    barycentric: NDArray  # the weights of the triangle's second and third corners


@njit(cache=True, nogil=True, error_model="numpy")
def _to_planes(
    vertices: NDArray, triangles: NDArray, hit: NDArray, start: NDArray, directions: NDArray
) -> NDArray:
    distances = np.empty(len(hit))
    for i in range(len(hit)):
        a, b, c = triangles[hit[i]]
        height = approach = 0.0
        for x, y, z in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            normal = (vertices[b, y] - vertices[a, y]) * (vertices[c, z] - vertices[a, z])
            normal -= (vertices[b, z] - vertices[a, z]) * (vertices[c, y] - vertices[a, y])
            height += normal * (vertices[a, x] - start[x])
            approach += normal * directions[i, x]
        distances[i] = height / approach
    return distances


class Caster:
    """Open3D holds the interpreter's lock while it casts, so each cast takes all threads."""

    def __init__(self, mesh: Mesh) -> None:
        # Open3D casts in float32, which holds a millimetre only near the origin.
        self._origin = mesh.vertices[:: len(mesh.vertices) // 1000 + 1].mean(0)
        self._mesh = mesh
        self._scene = o3d.t.geometry.RaycastingScene(threads())
        self._scene.add_triangles(
            o3d.core.Tensor((mesh.vertices - self._origin).astype(np.float32)),
            o3d.core.Tensor(mesh.triangles.astype(np.uint32)),
        )

    def cast(self, start: NDArray, directions: NDArray) -> Hits:
        """The first hit along each unit direction (..., 3). A NaN direction hits nothing."""
        rays = np.empty((*directions.shape[:-1], 6), np.float32)
        rays[..., :3], rays[..., 3:] = start - self._origin, directions
        invalid = np.isnan(rays[..., 5])
        rays[invalid] = 1
        found = self._scene.cast_rays(o3d.core.Tensor.from_numpy(rays), nthreads=threads())
        keys = ("t_hit", "primitive_normals", "primitive_ids", "primitive_uvs")
        hits = Hits(*(found[key].numpy() for key in keys))
        hits.distance[invalid] = np.inf
        return hits

    def exact_distances(self, start: NDArray, directions: NDArray, triangles: NDArray) -> NDArray:
        """To the `triangles` that the rays (n, 3) hit, in double precision."""
        return _to_planes(self._mesh.vertices, self._mesh.triangles, triangles, start, directions)
