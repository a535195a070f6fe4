"""Instances from labelled points (section 7.1 of the photo paper)."""

import numpy as np
from numpy.typing import NDArray

from fissura.classes import CLASSES, CRACK, DAMAGE
from fissura.cloud import Cloud, Cluster
from fissura.config import Clustering
from fissura.survey.dbscan import NOISE, dbscan
from fissura.voxels import split_by

# A crack's points are twice as dense as an area's, and its neighbour may run close beside it.
CRACK_RADIUS_SHARE = 0.5
PIECE_SHARE = 0.4


def _groups(cloud: Cloud, members: NDArray, radius: float, min_points: int) -> list[NDArray]:
    labels = dbscan(cloud.points[members], radius, min_points)
    groups = [members[group] for group in split_by(labels) if labels[group[0]] != NOISE]
    return sorted(groups, key=lambda group: group[0])  # DBSCAN's own order turns with the frame


def extent(points: NDArray) -> float:
    end = points[np.linalg.norm(points - points.mean(0), axis=1).argmax()]
    return float(np.linalg.norm(points - end, axis=1).max())


def _is_borne_out(cloud: Cloud, found: Cluster, settings: Clustering) -> bool:
    """A piece of a crack may yet be bridged to others, or shed the strokes that cross it."""
    firm = found.members[~cloud.doubtful[found.members]]
    if found.kind == CLASSES[CRACK]:
        least = PIECE_SHARE * settings.min_extent_px * found.pixel
        return len(firm) >= settings.min_points and extent(cloud.points[firm]) >= least
    least = settings.min_extent_px * found.pixel
    return 2 * len(firm) > len(found.members) and extent(cloud.points[found.members]) >= least


def cluster(cloud: Cloud, settings: Clustering) -> list[Cluster]:
    """DBSCAN per class, with a radius that follows each place's own ground pixel size."""
    clusters = []
    for kind in DAMAGE:
        marked = cloud.label[cloud.surface_count :] == CLASSES.index(kind)
        members = cloud.surface_count + np.flatnonzero(marked)
        if not len(members):
            continue
        radius_px = settings.radius_px * (CRACK_RADIUS_SHARE if kind == CLASSES[CRACK] else 1)
        for place in _groups(cloud, members, radius_px * cloud.pixel[members].max(), 1):
            radius = radius_px * np.percentile(cloud.pixel[place], 90)
            for group in _groups(cloud, place, radius, settings.min_points):
                clusters.append(Cluster(kind, group, float(np.median(cloud.pixel[group]))))
    return [found for found in clusters if _is_borne_out(cloud, found, settings)]
