"""Telling a formwork joint from a crack.

A patch of a photo shows either as a thin dark line, so a model is often unsure of a joint. The
whole line tells: a crack wanders round the aggregate, and a joint follows a panel's edge.
"""

import numpy as np
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.cloud import Cloud, Defect
from fissura.config import Doubt
from fissura.polylines import distances_along, points_at

CHORD_PX = 120
MAX_WANDER_PX = 1.0  # generated cracks stray 2 pixels and more, and joints under 0.7


def wander_px(cloud: Cloud, crack: Defect) -> float:
    """How far a line usually strays from its chords, within the surface, so not round a corner."""
    index, offsets = KDTree(cloud.points[crack.members]), []
    for line in crack.polylines:
        along, reach = distances_along(line), CHORD_PX / 2 * crack.pixel
        before, after = (points_at(line, along + shift) for shift in (-reach, reach))
        normals = cloud.normals[crack.members[index.query(line)[1]]]
        aside = ((line - before) * unit(np.cross(normals, after - before))).sum(1)
        offsets += np.abs(aside[1:-1]).tolist()
    return float(np.median(offsets)) / crack.pixel if offsets else 0.0


def without_joints(cloud: Cloud, cracks: list[Defect], settings: Doubt) -> list[Defect]:
    """Only a line that is both doubtful and ruler-straight is dropped."""
    return [
        crack
        for crack in cracks
        if cloud.confidence[crack.members].mean() >= settings.below_confidence
        or wander_px(cloud, crack) > MAX_WANDER_PX
    ]
