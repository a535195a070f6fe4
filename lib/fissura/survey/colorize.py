"""Point colorization: a label for each point from all views (section 6 of the photo paper)."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.classes import BACKGROUND, CLASSES, CRACK, IGNORE
from fissura.cloud import Cloud
from fissura.config import Colorization
from fissura.parallel import for_each, mapped
from fissura.probabilities import Probabilities
from fissura.raycast import Caster
from fissura.surface import Surface
from fissura.survey.damage_points import MIN_COSINE, damage_points
from fissura.survey.visibility import sight_of
from fissura.survey.votes import POINTS_PER_TASK, Marks, Votes, face_best_views, vote, winners

PAPER_MIN_COSINE = np.cos(np.radians(50))  # equation 1: 130 < theta < 230 degrees


def _marks(probabilities: Probabilities) -> Marks:
    cracked = probabilities.tiles[..., CRACK].max((1, 2))[probabilities.index]
    near = cv2.dilate(cracked, np.ones((3, 3), np.uint8))
    return Marks(probabilities.index, probabilities.tiles, near)


def colorize(
    surface: Surface,
    views: list[View],
    read: Callable[[str], Probabilities],
    settings: Colorization,
) -> Cloud:
    """Label the surface's points and the damage points. `read` gives a photo's probabilities."""
    caster, paper = Caster(surface.mesh), settings.weighting == "paper"
    min_cosine = PAPER_MIN_COSINE if paper else MIN_COSINE
    cast_points, cast_normals = damage_points(caster, views, read)
    points = np.concatenate([surface.points, cast_points])
    normals = np.concatenate([surface.normals, cast_normals], dtype=np.float32)
    count = len(points)
    votes = Votes(
        np.zeros((count, len(CLASSES)), np.float32),
        np.zeros(count, np.uint16),
        np.full(count, -1, np.int32),
        np.zeros(count, np.float32),
        np.zeros(count, np.float32),
    )

    for number, marks in enumerate(mapped(lambda v: _marks(read(v.name)), views, "Colorizing")):
        sight = sight_of(views[number], caster, surface.roughness)
        task = partial(vote, points, normals, votes, number, sight, marks, paper, min_cosine)
        for_each(task, range(0, count, POINTS_PER_TASK), "Voting")

    label, confidence = winners(votes.classes, paper)
    face_best_views(points, normals, votes.best_view, np.array([view.centre for view in views]))
    own = len(surface.points)
    confirmed = own + np.flatnonzero(~np.isin(label[own:], [BACKGROUND, IGNORE]))

    def kept(column: NDArray) -> NDArray:
        column[own : own + len(confirmed)] = column[confirmed]
        return column[: own + len(confirmed)]

    return Cloud(
        kept(points),
        kept(normals),
        kept(label),
        kept(confidence),
        kept(votes.views),
        kept(votes.best_view),
        kept(votes.pixel),
        own,
    )
