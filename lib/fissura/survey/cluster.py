"""Instances from labelled points (section 7.1 of the photo paper)."""

import numpy as np
from numpy.typing import NDArray

from fissura.classes import CLASSES, DAMAGE
from fissura.cloud import Cloud, Cluster
from fissura.config import Clustering
from fissura.survey.dbscan import NOISE, dbscan
from fissura.voxels import split_by


def _groups(cloud: Cloud, members: NDArray, radius: float, min_points: int) -> list[NDArray]:
    labels = dbscan(cloud.points[members], radius, min_points)
    return [members[group] for group in split_by(labels) if labels[group[0]] != NOISE]


def cluster(cloud: Cloud, settings: Clustering) -> list[Cluster]:
    """DBSCAN per class, with a radius that follows each place's own ground pixel size."""
    clusters = []
    for kind in DAMAGE:
        marked = cloud.label[cloud.surface_count :] == CLASSES.index(kind)
        members = cloud.surface_count + np.flatnonzero(marked)
        if not len(members):
            continue
        for place in _groups(cloud, members, settings.radius_px * cloud.pixel[members].max(), 1):
            radius = settings.radius_px * np.percentile(cloud.pixel[place], 90)
            for group in _groups(cloud, place, radius, settings.min_points):
                points, pixel = cloud.points[group], float(np.median(cloud.pixel[group]))
                end = points[np.linalg.norm(points - points.mean(0), axis=1).argmax()]
                if np.linalg.norm(points - end, axis=1).max() >= settings.min_extent_px * pixel:
                    clusters.append(Cluster(kind, group, pixel))
    return clusters
