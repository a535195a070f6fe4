"""Surfaces that lie flat without stretching: a plane, or a cross-section drawn out along an axis.

The second covers corners, niches, beams and round columns. Heights are outward.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree
from scipy.special import ndtr

from fissura.camera import unit
from fissura.cubes import group_means, voxel_groups
from fissura.polylines import distances_along, points_at
from fissura.voxels import own_frame, towards

SECTION_SAMPLES = 2000
LINK_CELLS = 3.5
REFINEMENTS = 2
BLEND = 0.8  # of a point's depth


@dataclass(frozen=True, eq=False)
class Plane:
    origin: NDArray
    axes: NDArray  # rows: the two main directions, then the normal

    @classmethod
    def through(cls, points: NDArray, outward: NDArray | None = None) -> "Plane":
        origin, axes = own_frame(points)
        return cls(origin, -axes if outward is not None and axes[2] @ outward < 0 else axes)

    def flat(self, points: NDArray) -> NDArray:
        return (points - self.origin) @ self.axes[:2].T

    def height(self, points: NDArray) -> NDArray:
        return (points - self.origin) @ self.axes[2]

    def lifted(self, flat: NDArray, height: NDArray) -> NDArray:
        return self.origin + np.c_[flat, height] @ self.axes


@dataclass(frozen=True, eq=False)
class Extrusion:
    """Flat coordinates run along the section, which goes on past its ends, and along the axis."""

    origin: NDArray
    axes: NDArray  # rows: two across, then the axis
    section: NDArray  # (n, 2), with the outside to its right

    @cached_property
    def _along(self) -> NDArray:
        return distances_along(self.section)

    @cached_property
    def _tangents(self) -> NDArray:
        return unit(np.diff(self.section, axis=0))

    def _segments(self, along: NDArray) -> NDArray:
        return np.clip(np.searchsorted(self._along, along) - 1, 0, len(self._tangents) - 1)

    def located(self, points: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Along the section, above it, and its normal there."""
        across = (points - self.origin) @ self.axes[:2].T
        samples = np.linspace(0, self._along[-1], SECTION_SAMPLES)
        segment = self._segments(samples[KDTree(points_at(self.section, samples)).query(across)[1]])
        offset, tangent = across - self.section[segment], self._tangents[segment]
        normal = tangent[:, ::-1] * [1, -1]
        return self._along[segment] + (offset * tangent).sum(1), (offset * normal).sum(1), normal

    def flat(self, points: NDArray) -> NDArray:
        """Below an edge the nearest place jumps from face to face, so those near count together."""
        along, height, _ = self.located(points)
        knots = np.r_[-np.inf, self._along[1:-1], np.inf]
        after = np.searchsorted(knots, along)
        to_edge = np.minimum(along - knots[after - 1], knots[after] - along)
        deep = np.flatnonzero(to_edge < -4 * height)
        across, spread = (points[deep] - self.origin) @ self.axes[:2].T, -BLEND * height[deep]
        weights, total = np.zeros((2, len(deep)))
        for i, tangent in enumerate(self._tangents):
            offset = across - self.section[i]
            foot, above = self._along[i] + offset @ tangent, offset @ (tangent[::-1] * [1, -1])
            ends = (self._along[i : i + 2, None] - foot) / spread
            nearness = np.exp(-((above / spread) ** 2) / 2)
            share, density = (
                np.diff(ndtr(ends), axis=0)[0],
                np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi),
            )
            weights += nearness * share
            total += nearness * (share * foot + spread * (density[0] - density[1]))
        along[deep] = np.divide(total, weights, out=along[deep], where=weights > 1e-6)
        return np.c_[along, (points - self.origin) @ self.axes[2]]

    def height(self, points: NDArray) -> NDArray:
        return self.located(points)[1]

    def lifted(self, flat: NDArray, height: NDArray) -> NDArray:
        segment = self._segments(flat[:, 0])
        tangent = self._tangents[segment]
        across = self.section[segment] + (flat[:, :1] - self._along[segment, None]) * tangent
        across += height[:, None] * tangent[:, ::-1] * [1, -1]
        return self.origin + np.c_[across, flat[:, 1]] @ self.axes


Unfolding = Plane | Extrusion


def _longest_path(across: NDArray, cell: float, gap: float) -> NDArray:
    """The points' cells, in order along the longest curve that they form."""
    nodes = group_means(across, voxel_groups(across, cell))
    a, b = KDTree(nodes).query_pairs(max(LINK_CELLS * cell, gap), output_type="ndarray").T
    # Squared lengths favour short steps, which do not cut corners.
    graph = coo_array((((nodes[a] - nodes[b]) ** 2).sum(1), (a, b)), (len(nodes),) * 2).tocsr()
    piece = connected_components(graph, directed=False)[1]
    path = [int((piece == np.bincount(piece).argmax()).argmax())]
    for _ in range(2):
        distance, before = dijkstra(graph, False, path[0], return_predecessors=True)
        path = [int(np.where(np.isfinite(distance), distance, -1).argmax())]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return nodes[path]


def _refined(surface: Extrusion, points: NDArray, tolerance: float) -> Extrusion:
    """Move the section's vertices, and tilt the axis, towards the points that lie near."""
    along, height, normal = surface.located(points)
    knots, level = distances_along(surface.section), (points - surface.origin) @ surface.axes[2]
    shares = np.array([np.interp(along, knots, one) for one in np.eye(len(knots))]).T
    moves = (shares[..., None] * normal[:, None]).reshape(len(points), -1)
    scale = np.abs(level).max()
    design = np.c_[moves, normal * level[:, None] / scale]
    weighted = design.T / (1 + (height / tolerance) ** 4)
    # Damped, since nothing holds a vertex from sliding along a straight stretch.
    change = np.linalg.solve(weighted @ design + 0.3 * np.eye(len(design.T)), weighted @ height)
    axis = unit(surface.axes[2] + change[-2:] / scale @ surface.axes[:2])
    across = unit(surface.axes[:2] - np.outer(surface.axes[:2] @ axis, axis))
    section = surface.section + change[:-2].reshape(-1, 2)
    return Extrusion(surface.origin, np.vstack([across, axis]), section)


def fit_extrusion(
    points: NDArray, normals: NDArray, spacing: float, tolerance: float
) -> Extrusion | None:
    """The points before and behind a patch show the section that it hides."""
    origin, surface = points.mean(0), None
    axes = towards(np.linalg.eigh(normals.T @ normals)[1].T[::-1].astype(float), points[0] - origin)
    for _ in range(REFINEMENTS):
        across = (points - origin) @ axes[:2].T
        path = _longest_path(across, max(spacing / 3, tolerance), 1.5 * spacing)
        if len(path) < 3:
            return None
        section = shapely.get_coordinates(shapely.LineString(path).simplify(0.7 * tolerance))
        for _ in range(2):  # a stub at an end would go on in any direction
            while len(section) > 2 and np.linalg.norm(section[1] - section[0]) < spacing:
                section = section[1:]
            section = section[::-1]
        surface = Extrusion(origin, axes, section)
        if (surface.located(points)[2] * (normals @ axes[:2].T)).sum() < 0:
            surface = Extrusion(origin, axes, section[::-1])
        for _ in range(REFINEMENTS):
            surface = _refined(surface, points, 2 * tolerance)
        axes = surface.axes
    return surface
