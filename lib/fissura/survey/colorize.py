"""Point colorization: a label for each point from all views (section 6 of the photo paper)."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.classes import BACKGROUND, CLASSES, CRACK, IGNORE
from fissura.cloud import GOOD_VIEWS, Cloud
from fissura.config import Colorization, Sensitivity
from fissura.parallel import for_each, mapped
from fissura.probabilities import CERTAIN, Probabilities
from fissura.raycast import Caster
from fissura.surface import Surface
from fissura.survey.damage_points import MIN_COSINE, damage_points
from fissura.survey.verdicts import verdicts
from fissura.survey.visibility import sight_of
from fissura.survey.votes import POINTS_PER_TASK, Marks, Votes, face_best_views, vote

PAPER_MIN_COSINE = np.cos(np.radians(50))  # equation 1: 130 < theta < 230 degrees
USUAL = Sensitivity()


def _marks(probabilities: Probabilities) -> Marks:
    cracked = probabilities.tiles[..., CRACK].max((1, 2))[probabilities.index]
    near = cv2.dilate(cracked, np.ones((3, 3), np.uint8))
    return Marks(probabilities.index, probabilities.tiles, near)


def _own_order(views: list[View], landmark: NDArray) -> NDArray:
    """An order that neither the photos' names nor the frame decide."""
    return np.lexsort(np.array([view.local(landmark) for view in views]).T)


def _no_votes(count: int, cast: int) -> Votes:
    return Votes(
        np.zeros((count, len(CLASSES)), np.float32),
        np.zeros(count, np.uint16),
        np.full(count, -1, np.int32),
        np.zeros(count, np.float32),
        np.zeros(count, np.float32),
        np.full(count, np.inf, np.float32),
        np.zeros((count, 4), np.float32),
        np.zeros((count, 2), np.uint16),
        np.full((cast, GOOD_VIEWS), -1, np.int32),
        np.zeros((cast, GOOD_VIEWS), np.float32),
    )


def colorize(
    surface: Surface,
    views: list[View],
    read: Callable[[str], Probabilities],
    settings: Colorization,
    sensitivity: Sensitivity = USUAL,
) -> Cloud:
    """Label the surface's points and the damage points. `read` gives a photo's probabilities."""
    caster, paper = Caster(surface.mesh), settings.weighting == "paper"
    keen = np.array([0.5, *(getattr(sensitivity, name) for name in CLASSES[1:])])
    marked, own = CERTAIN * (1 - keen), len(surface.points)
    order = _own_order(views, surface.points[0]).tolist()
    cast = damage_points(caster, [views[n] for n in order], read, marked, surface.points[0])
    points = np.concatenate([surface.points, cast[0]])
    normals = np.concatenate([surface.normals, cast[1]], dtype=np.float32)
    votes = _no_votes(len(points), len(points) - own)

    rules = paper, PAPER_MIN_COSINE if paper else MIN_COSINE, marked, surface.uncertainty
    each = mapped(lambda number: _marks(read(views[number].name)), order, "Colorizing")
    for number, marks in zip(order, each, strict=True):
        sight = sight_of(views[number], caster, surface.roughness)
        task = partial(vote, points, normals, votes, number, sight, marks, *rules)
        for_each(task, range(0, len(points), POINTS_PER_TASK), "Voting")

    odds = keen / (1 - keen)
    label, share, doubtful = verdicts(votes.classes, votes.sharp, votes.support, odds, paper, own)
    face_best_views(points, normals, votes.best_view, np.array([view.centre for view in views]))
    support = np.where(label == CRACK, *votes.support.T)
    confirmed = own + np.flatnonzero(~np.isin(label[own:], [BACKGROUND, IGNORE]))

    def kept(column: NDArray) -> NDArray:
        column[own : own + len(confirmed)] = column[confirmed]
        return column[: own + len(confirmed)]

    return Cloud(
        kept(points),
        kept(normals),
        kept(label),
        kept(share),
        kept(votes.views),
        kept(votes.best_view),
        kept(votes.pixel),
        kept(votes.resolution),
        kept(support),
        kept(doubtful),
        votes.good_views[confirmed - own],
        own,
        surface.sampled,
    )
