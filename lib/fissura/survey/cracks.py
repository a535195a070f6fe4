"""Whole cracks from clusters: centre lines, bridged where labels leave gaps."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View
from fissura.classes import CLASSES, CRACK
from fissura.cloud import Cloud, Cluster, Defect
from fissura.config import Cracks
from fissura.polylines import resampled
from fissura.survey.bridges import bridges
from fissura.survey.centre_line import centre_lines
from fissura.survey.cluster import extent
from fissura.survey.graph import components, graph_of
from fissura.survey.strokes import without_strokes
from fissura.voxels import split_by

# A doubtful point, or any, that lies farther than this from every line belonged to a false stroke.
STRAY_PX, BAND_PX = 4, 200
DOUBTFUL_WEIGHT = 0.05  # so that a stroke across a crack does not pull its line aside


def _connected(cloud: Cloud, members: NDArray, lines: list[NDArray]) -> list[Defect]:
    """A crack for each connected set of lines, with the points nearest to it."""
    graph, nodes = graph_of(lines)
    pieces = [[nodes[path] for path in paths] for paths in components(graph)]
    if not pieces:
        return []
    step = float(np.median(cloud.pixel[members]))
    samples = [resampled(piece, step) for piece in pieces]
    distance, nearest = KDTree(np.concatenate(samples)).query(cloud.points[members])
    kept = distance < np.where(cloud.doubtful[members], STRAY_PX, BAND_PX) * cloud.pixel[members]
    owner = np.repeat(np.arange(len(pieces)), list(map(len, samples)))[nearest[kept]]
    groups = [(members[kept][group], pieces[owner[group[0]]]) for group in split_by(owner)]
    return [Defect(CLASSES[CRACK], own, float(np.median(cloud.pixel[own])), p) for own, p in groups]


def trace_cracks(cloud: Cloud, clusters: list[Cluster], loops: bool = True) -> list[Defect]:
    pieces = []
    for each in clusters:
        if each.kind == CLASSES[CRACK]:
            weights = np.where(cloud.doubtful[each.members], DOUBTFUL_WEIGHT, 1)
            lines = centre_lines(cloud.points[each.members], each.pixel, loops, weights)
            pieces += _connected(cloud, each.members, lines)
    return pieces


def whole_cracks(
    cloud: Cloud,
    clusters: list[Cluster],
    views: list[View],
    read: Callable[[str], NDArray],
    settings: Cracks,
    min_extent_px: float,
) -> list[Defect]:
    """`read` gives a photo's greys."""
    cracks = trace_cracks(cloud, clusters, settings.loops)
    if cracks:
        members = np.concatenate([piece.members for piece in cracks])
        lines = [line for piece in cracks for line in piece.polylines]
        lines = without_strokes(cloud, members, lines, views, read)
        if lines and settings.bridge_px:
            lines += bridges(cloud, members, lines, views, read, settings.bridge_px)
        cracks = _connected(cloud, members, lines)
    return [c for c in cracks if extent(cloud.points[c.members]) >= min_extent_px * c.pixel]
