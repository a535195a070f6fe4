"""A crack's centre line as unbranched polylines (section 7.2 of the photo paper)."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.cubes import group_means, voxel_groups
from fissura.polylines import distances_along, points_at
from fissura.survey.contraction import contract
from fissura.survey.graph import Graph, branches, link, prune, within_links

MIN_STEP_PX = 3  # between the points that are contracted
STEPS_ACROSS_BAND = 3
PROBES = 200
CUBES_PER_AREA = 1.3  # a surface at a slant cuts more cubes than its area holds
NEIGHBOUR_STEPS = 2.3
NODE_STEPS = 2  # between a centre line's vertices
SPUR_STEPS = 5  # a shorter branch is only the band's thickness
LOOP_NODES = 6  # a shorter loop is only a hole in the band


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


def _spanning_tree(nodes: NDArray, reach: float) -> Graph:
    """The Euclidean minimum spanning tree, from near pairs only."""
    index = KDTree(nodes)
    while True:
        a, b = index.query_pairs(reach, output_type="ndarray").T
        lengths = np.linalg.norm(nodes[a] - nodes[b], axis=1) + 1e-9 * reach
        graph = coo_array((lengths, (a, b)), (len(nodes),) * 2)
        if connected_components(graph, directed=False)[0] == 1:
            break
        reach *= 2
    tree: Graph = [set() for _ in nodes]
    for a, b in np.transpose(minimum_spanning_tree(graph).nonzero()).tolist():
        link(tree, a, b)
    return tree


def _close_loops(graph: Graph, axis: NDArray, touching: NDArray) -> None:
    """Link the nodes whose points touch, though the way between them along the tree is long."""
    for a, b in touching[np.argsort(np.linalg.norm(np.diff(axis[touching], axis=1), axis=2)[:, 0])]:
        if b not in graph[a] and b not in within_links(graph, a, LOOP_NODES):
            link(graph, int(a), int(b))


def _extended(line: NDArray, points: NDArray) -> NDArray:
    """The line with its first vertex moved out to the last of the `points` that it stands for."""
    spacing = distances_along(line)[min(2, len(line) - 1)]
    outward = unit(line[0] - points_at(line, np.array([spacing]))[0])
    ahead = (points - line[0]) @ outward
    tip = points[ahead >= ahead.max() - spacing / 16].mean(0)
    return np.vstack([tip, line]) if ahead.max() > spacing / 8 else line


def centre_lines(
    points: NDArray, pixel: float, loops: bool = True, weights: NDArray | None = None
) -> list[NDArray]:
    """Polylines that meet at furcations, for a band of points about `pixel` apart."""
    origin = points.mean(0)
    points = points - origin
    step = _step(points, pixel)
    cube = voxel_groups(points, step)
    means = group_means(points, cube)
    contracted = contract(means, NEIGHBOUR_STEPS * step)
    axis = contracted[_spaced_nodes(contracted, NODE_STEPS * step)]
    if len(axis) < 2:
        main = np.linalg.svd(points, full_matrices=False)[2][0]
        return [origin + np.outer([(points @ main).min(), (points @ main).max()], main)]

    # Contraction gives the order; each vertex then returns to the middle of its own points.
    node_of = KDTree(axis).query(contracted)[1]
    owner = node_of[cube]
    weights = (np.ones(len(points)) if weights is None else weights)[:, None]
    nodes = group_means(weights * points, owner) / group_means(weights, owner)
    tree = _spanning_tree(axis, 3 * NODE_STEPS * step)
    if loops:
        pairs = node_of[KDTree(means).query_pairs(NEIGHBOUR_STEPS * step, output_type="ndarray")]
        _close_loops(tree, axis, np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0))
    prune(tree, nodes, SPUR_STEPS * step)
    index = KDTree(points)
    lines = []
    for path in branches(tree):
        line = nodes[path]
        for end in (path[0], path[-1]):
            if len(tree[end]) == 1:
                reach = np.linalg.norm(points[owner == end] - line[0], axis=1).max()
                line = _extended(line, points[index.query_ball_point(line[0], 1.01 * reach + step)])
            line = line[::-1]
        lines.append(origin + line)
    return lines
