"""The structure's surface."""

from dataclasses import dataclass

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: NDArray  # (n, 3) float64
    triangles: NDArray  # (m, 3)


@dataclass(frozen=True, eq=False)
class Surface:
    """Oriented points to label, and a mesh to cast rays at."""

    points: NDArray  # (n, 3) float64
    normals: NDArray  # (n, 3) float32; only their axis counts, as given files point either way
    mesh: Mesh
    roughness: float  # how far the points may stand off the mesh
    uncertainty: float = 0.0  # how far the mesh may stand off the real surface
    sampled: int = 0  # the last points only fill large triangles, and say nothing of the shape
