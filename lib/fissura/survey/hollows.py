"""Telling a spall from a rough or blistered skin, which looks alike but has lost no concrete."""

from dataclasses import replace

import numpy as np

from fissura.classes import CLASSES, SPALLING
from fissura.cloud import Cloud, Defect
from fissura.config import Doubt
from fissura.survey.outline import Plane

MIN_RELIEF_PX = 1.5  # several times the noise of stereo


def _is_flat(cloud: Cloud, spall: Defect) -> bool:
    rim = Plane.through(np.concatenate(spall.polylines))
    relief = np.abs((cloud.points[spall.members] - rim.origin) @ rim.axes[2])
    return bool(np.percentile(relief, 90) < MIN_RELIEF_PX * spall.pixel)


def without_flat_spalls(cloud: Cloud, areas: list[Defect], settings: Doubt) -> list[Defect]:
    """Only a spall that is doubtful, flat and without a bar is dropped."""
    with_bar = {part for area in areas for part in area.parts}
    kept = [
        index
        for index, area in enumerate(areas)
        if area.kind != CLASSES[SPALLING]
        or index in with_bar
        or cloud.confidence[area.members].mean() >= settings.below_confidence
        or not _is_flat(cloud, area)
    ]
    return [replace(areas[n], parts=tuple(map(kept.index, areas[n].parts))) for n in kept]
