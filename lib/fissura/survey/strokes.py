"""Ends and lines that few views mark: a photo tells the crack from the false stroke."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from statistics import mode

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View
from fissura.cloud import Cloud
from fissura.parallel import mapped
from fissura.survey.graph import Graph, branches, bypass, follow, graph_of, prune, unlink
from fissura.survey.valleys import darkest_path, is_dark, is_valley
from fissura.voxels import split_by

NEAREST, FIRM_SHARE = 12, 0.25  # of a vertex's points
FIRM_RUN = 3  # vertices, as one alone may be where two strokes cross
SURE_SHARE = 0.6  # of a branch's vertices; with fewer firm ones, a photo decides
LEAST_VOTE = 0.2  # a branch with less goes even if it is dark: the views take it for something else
STUB_PX = 20
STRIDE = 4  # vertices that are looked at together


def _dark_vertices(grey: NDArray, pixels: NDArray) -> int:
    """How many of a tail's vertices lie on a valley. The first two are behind it, on its crack."""
    if not ((pixels > 0) & (pixels < grey.shape[::-1])).all():
        return 0
    for start in range(1, len(pixels) - 1, STRIDE):
        stop = min(start + STRIDE, len(pixels) - 1)
        dark = is_dark(darkest_path(grey, pixels[start], pixels[stop])[1], grey, *pixels[:2])
        if not dark.all():
            return start - 1 + round((stop - start) * dark.argmin() / len(dark))
    return len(pixels) - 2


@dataclass(frozen=True)
class _Lines:
    cloud: Cloud
    graph: Graph
    nodes: NDArray
    near: NDArray  # each node's nearest points
    views: list[View]
    read: Callable[[str], NDArray]

    def firm(self, path: list[int]) -> NDArray:
        return (~self.cloud.doubtful[self.near[path]]).mean(1) > FIRM_SHARE

    def cut(self, paths: list[list[int]], false_from: Callable[[NDArray, NDArray], int]) -> None:
        """Remove each path from the vertex on that `false_from` finds in its best photo."""
        best = np.array([mode(self.cloud.best_view[self.near[path, 0]]) for path in paths])

        def look(group: NDArray) -> list[list[int]]:
            view = self.views[best[group[0]]]
            grey, own = self.read(view.name), [paths[n] for n in group]
            return [path[false_from(grey, view.project(self.nodes[path])) :] for path in own]

        for path in chain.from_iterable(mapped(look, split_by(best), "Checking strokes")):
            unlink(self.graph, path)


def _drop_branches(lines: _Lines, loose: bool) -> None:
    """Those with a loose end, or else the others."""
    cloud, unsure, outvoted = lines.cloud, [], []
    for path in branches(lines.graph):
        if loose == (min(len(lines.graph[path[0]]), len(lines.graph[path[-1]])) == 1):
            own = lines.near[path].ravel()
            lone = np.median(cloud.support[own]) < 2 <= np.median(cloud.views[own])
            doubted = lone or lines.firm(path).mean() < SURE_SHARE
            if doubted and np.quantile(cloud.confidence[own], 0.6) < LEAST_VOTE:
                outvoted.append(path)
            elif doubted or np.median(cloud.confidence[own]) < 0.5:
                unsure.append(path)
    for path in outvoted:
        unlink(lines.graph, path)
    lines.cut(unsure, lambda grey, pixels: len(pixels) if is_valley(grey, pixels) else 0)


def _trim_ends(lines: _Lines) -> None:
    tails = []
    for tip in (node for node, links in enumerate(lines.graph) if len(links) == 1):
        path = follow(lines.graph, tip, *lines.graph[tip])
        runs = (
            np.convolve(lines.firm(path), np.ones(FIRM_RUN))[FIRM_RUN - 1 : len(path)] == FIRM_RUN
        )
        if runs.any() and (last := int(runs.argmax())) > 1:
            tails.append([path[min(last + STRIDE, len(path) - 1)], *path[last::-1]])
    lines.cut(tails, lambda grey, pixels: 1 + _dark_vertices(grey, pixels))


def without_strokes(
    cloud: Cloud,
    members: NDArray,
    polylines: list[NDArray],
    views: list[View],
    read: Callable[[str], NDArray],
) -> list[NDArray]:
    """A doubtful branch or end of a crack stays where its best photo shows a dark line.

    Loose ends go first, as what is left may then be firm as a whole.
    """
    graph, nodes = graph_of(polylines)
    ranks = np.arange(min(len(members), NEAREST)) + 1
    near = members[KDTree(cloud.points[members]).query(nodes, ranks)[1]]
    lines = _Lines(cloud, graph, nodes, near, views, read)
    furcations = [node for node, links in enumerate(graph) if len(links) > 2]
    _trim_ends(lines)
    for loose in (True, False, True):
        _drop_branches(lines, loose)
    _trim_ends(lines)
    prune(graph, nodes, STUB_PX * float(np.median(cloud.pixel[members])))
    for node in furcations:
        if len(graph[node]) == 2:  # the stroke had pulled it aside
            bypass(graph, node)
    return [nodes[path] for path in branches(graph)]
