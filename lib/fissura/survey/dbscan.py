"""Exact DBSCAN on a grid, in time linear in the points however dense they are.

Cells are so small that all points of one are neighbours. A full cell is then all core points, and
two cells join as soon as one pair of their core points is in reach.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial import KDTree

NOISE = -1
kernel = njit(cache=True, nogil=True)


@njit(inline="always")
def _squared(points: NDArray, i: int, j: int) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return x * x + y * y + z * z


@kernel
def _root(parent: NDArray, cell: int) -> int:
    while parent[cell] != cell:
        parent[cell] = parent[parent[cell]]
        cell = parent[cell]
    return cell


@kernel
def _core_points(points: NDArray, start: NDArray, pairs: NDArray, min_points: int) -> NDArray:
    count = np.empty(len(points), np.int64)
    for cell in range(len(start) - 1):
        count[start[cell] : start[cell + 1]] = start[cell + 1] - start[cell]
    for a, b in pairs:
        for i in range(start[a], start[a + 1]):
            j = start[b]
            while count[i] < min_points and j < start[b + 1]:
                count[i] += _squared(points, i, j) <= 1
                j += 1
    return count >= min_points


@kernel
def _in_reach(points: NDArray, core: NDArray, start: NDArray, a: int, b: int) -> bool:
    for i in range(start[a], start[a + 1]):
        if core[i]:
            for j in range(start[b], start[b + 1]):
                if core[j] and _squared(points, i, j) <= 1:
                    return True
    return False


@kernel
def _labels(points: NDArray, core: NDArray, start: NDArray, pairs: NDArray) -> NDArray:
    parent = np.arange(len(start) - 1)
    for a, b in pairs:
        if _root(parent, a) != _root(parent, b) and _in_reach(points, core, start, a, b):
            parent[_root(parent, a)] = _root(parent, b)
    labels = np.full(len(points), NOISE)
    for cell in range(len(parent)):
        for i in range(start[cell], start[cell + 1]):
            labels[i] = _root(parent, cell) if core[i] else NOISE
    # A border point joins its nearest core point, so that the grid's pose decides nothing.
    nearest = np.ones(len(points))
    for a, b in pairs:
        for i in range(start[a], start[a + 1]):
            for j in range(start[b], start[b] if core[i] else start[b + 1]):
                if core[j] and _squared(points, i, j) <= nearest[i]:
                    nearest[i], labels[i] = _squared(points, i, j), labels[j]
    return labels


def dbscan(points: NDArray, radius: float, min_points: int) -> NDArray:
    """Each 3D point's cluster, from 0, or NOISE. A point counts itself as a neighbour."""
    if not len(points):
        return np.empty(0, int)
    scaled = (points - points[0]) / radius
    cells = np.floor(scaled * np.sqrt(3)).astype(np.int64)
    order = np.lexsort(cells.T)
    scaled, cells = scaled[order], cells[order]
    first = np.flatnonzero(np.r_[True, (cells[1:] != cells[:-1]).any(1)])
    start, cells = np.r_[first, len(points)], cells[first]
    pairs = KDTree(cells).query_pairs(2, np.inf, output_type="ndarray")
    # Adjacent cells first: once they have joined, most far pairs need no test.
    far = np.abs(cells[pairs[:, 0]] - cells[pairs[:, 1]]).sum(1) > 1
    pairs = np.r_[pairs[~far], pairs[far], pairs[:, ::-1]]
    core = _core_points(scaled, start, pairs, min_points)
    roots = _labels(scaled, core, start, np.r_[pairs, np.arange(len(cells))[:, None].repeat(2, 1)])
    number = np.r_[np.cumsum(np.bincount(roots[roots != NOISE], minlength=1) > 0) - 1, NOISE]
    labels = np.empty(len(points), int)
    labels[order] = number[roots]
    return labels
