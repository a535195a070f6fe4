"""A crack's centre line as unbranched polylines (section 7.2 of the photo paper)."""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.classes import CLASSES, CRACK
from fissura.cloud import Cloud, Cluster, Defect
from fissura.polylines import distances_along, points_at
from fissura.survey.contraction import contract
from fissura.voxels import group_means, voxel_groups

MIN_STEP_PX = 3  # between the points that are contracted
STEPS_ACROSS_BAND = 3
PROBES = 200
CUBES_PER_AREA = 1.3  # a surface at a slant cuts more cubes than its area holds
NEIGHBOUR_STEPS = 2.3
NODE_STEPS = 2  # between a centre line's vertices
SPUR_STEPS = 5  # a shorter branch is only the band's thickness

Tree = list[set[int]]


def _step(points: NDArray, pixel: float) -> float:
    """A band wider than a few steps would not collapse, so steps grow with its wider stretches."""
    cube = 2 * pixel
    index = KDTree(group_means(points, voxel_groups(points, cube)))
    probes, radius = index.data[:: index.n // PROBES + 1], 16 * pixel
    while True:
        # Within a ball much wider than the band lies an area of its width times the diameter.
        counts = index.query_ball_point(probes, radius, return_length=True)
        band = np.percentile(counts, 85) * cube**2 / CUBES_PER_AREA / (2 * radius)
        if band < 0.8 * radius:
            return max(MIN_STEP_PX * pixel, float(band) / STEPS_ACROSS_BAND)
        radius *= 1.5


def _spaced_nodes(points: NDArray, spacing: float) -> NDArray:
    """Indices of points at least `spacing` apart, that leave none further than that."""
    free = np.ones(len(points), bool)
    for index, near in enumerate(KDTree(points).query_ball_point(points, spacing)):
        if free[index]:
            free[near] = False
            free[index] = True
    return np.flatnonzero(free)


def _spanning_tree(nodes: NDArray, reach: float) -> Tree:
    """The Euclidean minimum spanning tree, from near pairs only."""
    index = KDTree(nodes)
    while True:
        a, b = index.query_pairs(reach, output_type="ndarray").T
        lengths = np.linalg.norm(nodes[a] - nodes[b], axis=1) + 1e-9 * reach
        graph = coo_array((lengths, (a, b)), (len(nodes),) * 2)
        if connected_components(graph, directed=False)[0] == 1:
            break
        reach *= 2
    tree: Tree = [set() for _ in nodes]
    for a, b in np.transpose(minimum_spanning_tree(graph).nonzero()).tolist():
        tree[a].add(b)
        tree[b].add(a)
    return tree


def _follow(tree: Tree, start: int, second: int) -> list[int]:
    """The nodes from `start` through `second` to the next end or furcation."""
    path = [start, second]
    while len(tree[path[-1]]) == 2:
        (following,) = tree[path[-1]] - {path[-2]}
        path.append(following)
    return path


def _prune(tree: Tree, nodes: NDArray, shortest: float) -> None:
    """Remove spurs, shortest first, so that of two at a tip the longer stays."""
    queue = [(0.0, node) for node, links in enumerate(tree) if len(links) == 1]
    while queue:
        known, tip = heapq.heappop(queue)
        path = _follow(tree, tip, *tree[tip])
        length = distances_along(nodes[path])[-1]
        if length >= shortest or len(tree[path[-1]]) == 1:
            continue
        if length > known:
            heapq.heappush(queue, (length, tip))
            continue
        tree[path[-1]].remove(path[-2])
        for node in path[:-1]:
            tree[node].clear()


def _branches(tree: Tree) -> list[list[int]]:
    starts = (
        (node, link) for node, links in enumerate(tree) if len(links) != 2 for link in sorted(links)
    )
    return [path for path in (_follow(tree, *start) for start in starts) if path[0] < path[-1]]


def _extended(line: NDArray, points: NDArray) -> NDArray:
    """The line with its first vertex moved out to the last of the `points` that it stands for."""
    spacing = distances_along(line)[min(2, len(line) - 1)]
    outward = unit(line[0] - points_at(line, np.array([spacing]))[0])
    ahead = (points - line[0]) @ outward
    tip = points[ahead >= ahead.max() - spacing / 16].mean(0)
    return np.vstack([tip, line]) if ahead.max() > spacing / 8 else line


def centre_lines(points: NDArray, pixel: float) -> list[NDArray]:
    """Polylines that meet at furcations, for a band of points about `pixel` apart."""
    origin = points.mean(0)
    points = points - origin
    step = _step(points, pixel)
    cube = voxel_groups(points, step)
    contracted = contract(group_means(points, cube), NEIGHBOUR_STEPS * step)
    axis = contracted[_spaced_nodes(contracted, NODE_STEPS * step)]
    if len(axis) < 2:
        main = np.linalg.svd(points, full_matrices=False)[2][0]
        return [origin + np.outer([(points @ main).min(), (points @ main).max()], main)]

    # Contraction gives the order; each vertex then returns to the middle of its own points.
    owner = KDTree(axis).query(contracted)[1][cube]
    nodes = group_means(points, owner)
    tree = _spanning_tree(axis, 3 * NODE_STEPS * step)
    _prune(tree, nodes, SPUR_STEPS * step)
    index = KDTree(points)
    lines = []
    for path in _branches(tree):
        line = nodes[path]
        for end in (path[0], path[-1]):
            if len(tree[end]) == 1:
                reach = np.linalg.norm(points[owner == end] - line[0], axis=1).max()
                line = _extended(line, points[index.query_ball_point(line[0], 1.01 * reach + step)])
            line = line[::-1]
        lines.append(origin + line)
    return lines


def trace_cracks(cloud: Cloud, clusters: list[Cluster]) -> list[Defect]:
    return [
        Defect(c.kind, c.members, c.pixel, centre_lines(cloud.points[c.members], c.pixel))
        for c in clusters
        if c.kind == CLASSES[CRACK]
    ]
