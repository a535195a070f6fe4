"""Cracks as graphs: each node's neighbours, beside an array of the nodes' positions."""

import heapq
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from fissura.polylines import distances_along

Graph = list[set[int]]


def link(graph: Graph, a: int, b: int) -> None:
    graph[a].add(b)
    graph[b].add(a)


def unlink(graph: Graph, path: list[int]) -> None:
    for a, b in pairwise(path):
        graph[a].discard(b)
        graph[b].discard(a)


def graph_of(polylines: list[NDArray]) -> tuple[Graph, NDArray]:
    """Lines meet where they share a vertex exactly."""
    number: dict[bytes, int] = {}
    paths = [[number.setdefault(v.tobytes(), len(number)) for v in line] for line in polylines]
    graph: Graph = [set() for _ in number]
    for a, b in chain.from_iterable(map(pairwise, paths)):
        if a != b:
            link(graph, a, b)
    return graph, np.frombuffer(b"".join(number)).reshape(-1, 3)


def follow(graph: Graph, start: int, second: int) -> list[int]:
    """The nodes from `start` through `second` to the next end or furcation, or back to `start`."""
    path = [start, second]
    while len(graph[path[-1]]) == 2 and path[-1] != start:
        (following,) = graph[path[-1]] - {path[-2]}
        path.append(following)
    return path


def branches(graph: Graph) -> list[list[int]]:
    """Unbranched paths that hold each link once. A plain ring begins and ends at one node."""
    paths = []
    walked: set[tuple[int, int]] = set()
    for node in sorted(range(len(graph)), key=lambda node: len(graph[node]) == 2):
        for second in sorted(graph[node]):
            if (node, second) not in walked:
                paths.append(path := follow(graph, node, second))
                walked.update(pairwise(path), pairwise(path[::-1]))
    return paths


def components(graph: Graph) -> list[list[list[int]]]:
    """The branches of each connected piece."""
    paths, sets = branches(graph), DisjointSet(range(len(graph)))
    for path in paths:
        sets.merge(path[0], path[-1])
    pieces: dict[int, list[list[int]]] = {}
    for path in paths:
        pieces.setdefault(sets[path[0]], []).append(path)
    return list(pieces.values())


def prune(graph: Graph, nodes: NDArray, shortest: float) -> None:
    """Remove spurs, shortest first, so that of two at a tip the longer stays."""
    queue = [(0.0, node) for node, links in enumerate(graph) if len(links) == 1]
    while queue:
        known, tip = heapq.heappop(queue)
        path = follow(graph, tip, *graph[tip])
        length = distances_along(nodes[path])[-1]
        if length >= shortest or len(graph[path[-1]]) == 1:
            continue
        if length > known:
            heapq.heappush(queue, (length, tip))
        else:
            unlink(graph, path)


def bypass(graph: Graph, node: int) -> None:
    """Link a node's two neighbours in its place."""
    a, b = graph[node]
    if b not in graph[a]:
        unlink(graph, [a, node, b])
        link(graph, a, b)


def within_links(graph: Graph, start: int, count: int) -> set[int]:
    reached = front = {start}
    for _ in range(count):
        front = set().union(*(graph[node] for node in front)) - reached
        reached = reached | front
    return reached
