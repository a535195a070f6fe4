"""The bounding polygon of a patch, by PCA and an alpha shape (section 7.3.1 of the photo paper)."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from alphashape import alphashape
from numpy.typing import NDArray
from scipy.spatial import KDTree

MAX_CELLS_ACROSS = 160  # bounds the points that alphashape, a Python loop, has to visit
SMOOTHING_CELLS = 0.35  # the outline may cut corners by this much, which takes out the raster


@dataclass(frozen=True, eq=False)
class Plane:
    origin: NDArray
    axes: NDArray  # rows: the two main directions, then the normal

    @classmethod
    def through(cls, points: NDArray) -> "Plane":
        origin = points.mean(0)
        centred = points - origin
        return cls(origin, np.linalg.eigh(centred.T @ centred)[1].T[::-1])

    def flat(self, points: NDArray) -> NDArray:
        return (points - self.origin) @ self.axes[:2].T


@dataclass(frozen=True, eq=False)
class Raster:
    """Square cells over some 2D points."""

    low: NDArray
    cell: float
    shape: tuple[int, int]

    @classmethod
    def over(cls, flat: NDArray, cell: float, margin_cells: int) -> "Raster":
        low, high = (np.array([end(axis) for axis in flat.T]) for end in (np.min, np.max))
        rows, columns = ((high - low) / cell).astype(int) + 2 * margin_cells + 2
        return cls(low - margin_cells * cell, cell, (rows, columns))

    def cells(self, flat: NDArray) -> tuple[NDArray, NDArray]:
        rows, columns = ((flat - self.low) / self.cell).astype(int).T
        return rows, columns

    def covered(self, flat: NDArray) -> NDArray:
        """1 in the cells that hold a point, and in the pinholes between them."""
        image = np.zeros(self.shape, np.uint8)
        image[self.cells(flat)] = 1
        return cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))


def _rim(flat: NDArray, raster: Raster, covered: NDArray) -> NDArray:
    """Indices of the outermost point of each cell along the edge, and of a backing row."""
    cells = raster.cells(flat)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    near = np.flatnonzero(cv2.erode(covered, cross, iterations=2)[cells] == 0)
    cells = cells[0][near], cells[1][near]
    inward = np.gradient(cv2.GaussianBlur(covered.astype(np.float32), (0, 0), 1))
    depth = flat[near, 0] * inward[0][cells] + flat[near, 1] * inward[1][cells]
    # The backing row takes the innermost points, so that the rim is never a bare line.
    depth[cv2.erode(covered, cross)[cells] > 0] *= -1
    key = np.ravel_multi_index(cells, raster.shape)
    order = np.lexsort([depth, key])
    return near[order[np.unique(key[order], return_index=True)[1]]]


def _shape(flat: NDArray, radius: float) -> tuple[shapely.Geometry, NDArray]:
    """The alpha shape of 2D points, and the indices of those that it was made from."""
    cell = max(radius / 2, max(np.ptp(axis) for axis in flat.T) / MAX_CELLS_ACROSS)
    raster = Raster.over(flat, cell, 3)
    covered = raster.covered(flat)
    rim = _rim(flat, raster, covered)
    hull = shapely.multipoints(flat[rim]).convex_hull
    if len(rim) < 4 or hull.area < cell**2:
        return hull, rim
    band = alphashape(flat[rim], 1 / (2 * cell))
    if not band.area:
        return hull, rim
    # The rim's shape is hollow. Fill those of its holes that the thinning made.
    faces = shapely.get_parts(shapely.polygonize(shapely.get_rings(shapely.get_parts(band))))
    spots = shapely.get_coordinates(shapely.point_on_surface(faces))
    solid = shapely.contains_xy(band, spots) | (shapely.area(faces) < (4 * cell) ** 2)
    for face in np.flatnonzero(~solid):
        middle = shapely.get_coordinates(shapely.maximum_inscribed_circle(faces[face], cell))[:1]
        solid[face] = covered[raster.cells(middle)][0]
    return shapely.union_all(faces[solid]).simplify(SMOOTHING_CELLS * cell), rim


def outline(points: NDArray, radius: float) -> tuple[list[NDArray], float, Plane]:
    """Closed 3D rings, the area that they enclose in the PCA plane, and that plane.

    `radius` is 1 / alpha: a bay narrower than twice this is bridged.
    """
    plane = Plane.through(points)
    flat = plane.flat(points)
    shape, rim = _shape(flat, radius)
    if shape.area:
        rings = [shapely.get_coordinates(r) for r in shapely.get_rings(shapely.get_parts(shape))]
    else:
        rings = [flat[[flat[:, 0].argmin(), flat[:, 0].argmax(), flat[:, 0].argmin()]]]
    # Each vertex is one of the points, which gives its place in 3D. Long edges get more vertices,
    # so that they follow the surface.
    index = KDTree(flat[rim])
    lifted = []
    for ring in rings:
        dense = shapely.get_coordinates(shapely.segmentize(shapely.linestrings(ring), 2 * radius))
        height = (points[rim[index.query(dense)[1]]] - plane.origin) @ plane.axes[2]
        lifted.append(plane.origin + np.c_[dense, height] @ plane.axes)
    return lifted, float(shape.area), plane
