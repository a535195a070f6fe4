"""The places along a crack where its width is measured."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.cloud import Cloud, Defect
from fissura.polylines import even_distances, points_at, resampled
from fissura.voxels import split_by

TANGENT_PX = 6
JUNCTION_PX = 8  # this near a furcation, a profile would cross two cracks
NORMAL_POINTS = 150


class Stations(NamedTuple):
    points: NDArray
    tangents: NDArray
    across: NDArray
    bands: NDArray  # the labels' width, which bounds the crack's; NaN at a furcation
    polyline: NDArray
    views: NDArray  # (n, GOOD_VIEWS)


def stations(cloud: Cloud, crack: Defect, step: float) -> Stations:
    points, tangents = [], []
    for line in crack.polylines:
        along = even_distances(line, step)
        reach = TANGENT_PX * crack.pixel
        points.append(points_at(line, along))
        tangents.append(unit(points_at(line, along + reach) - points_at(line, along - reach)))
    point, tangent = np.concatenate(points), np.concatenate(tangents)
    count = min(NORMAL_POINTS, len(crack.members))
    index = KDTree(cloud.points[crack.members])
    near = crack.members[index.query(point, np.arange(1, count + 1))[1]]
    normals = cloud.normals[near]
    normal = np.linalg.eigh(normals.swapaxes(1, 2) @ normals)[1][..., -1]
    across = unit(np.cross(normal, tangent))

    # The labelled band's width, as twice the distance that holds nearly all of its points.
    offset = KDTree(resampled(crack.polylines, crack.pixel)).query(index.data)[0]
    nearest = KDTree(point).query(index.data)[1]
    band = np.full(len(point), 2 * np.percentile(offset, 95))  # a bridge has no points
    for stretch in split_by(nearest):
        band[nearest[stretch[0]]] = 2 * np.percentile(offset[stretch], 95)

    ends, meeting = np.unique(
        [p[i] for p in crack.polylines for i in (0, -1)], axis=0, return_counts=True
    )
    if (meeting > 2).any():
        gap = KDTree(ends[meeting > 2]).query(point)[0]
        band[gap < np.maximum(JUNCTION_PX * crack.pixel, band)] = np.nan
    polyline = np.repeat(np.arange(len(points)), [len(along) for along in points])
    views = cloud.good_views[near[:, 0] - cloud.surface_count]
    return Stations(point, tangent, across, band, polyline, views)
