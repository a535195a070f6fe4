"""Point colorization: a label for each point from all views (section 6 of the photo paper)."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import View, own_order
from fissura.classes import BACKGROUND, CLASSES, CRACK, IGNORE
from fissura.cloud import GOOD_VIEWS, Cloud
from fissura.config import Colorization, Sensitivity
from fissura.paging import release
from fissura.parallel import WHOLE, Part, for_each, mapped
from fissura.probabilities import CERTAIN, Probabilities
from fissura.raycast import Caster
from fissura.surface import Surface
from fissura.survey.damage_points import MIN_COSINE, damage_points
from fissura.survey.slabs import Slab, may_show
from fissura.survey.verdicts import verdicts
from fissura.survey.visibility import sight_of
from fissura.survey.votes import RUN, Marks, Votes, face_best_views, vote

PAPER_MIN_COSINE = np.cos(np.radians(50))  # equation 1: 130 < theta < 230 degrees
USUAL = Sensitivity()
RUNS_PER_TASK = 24
POINTS_AT_ONCE = 3_000_000  # their votes take more room than they do


def _marks(probabilities: Probabilities) -> Marks:
    cracked = probabilities.tiles[..., CRACK].max((1, 2))[probabilities.index]
    near = cv2.dilate(cracked, np.ones((3, 3), np.uint8))
    return Marks(probabilities.index, probabilities.tiles, near)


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


def _runs(points: NDArray) -> tuple[NDArray, tuple[NDArray, NDArray]]:
    """Where each run of points starts, and the ball that holds it."""
    starts = np.arange(0, len(points), RUN)
    low, high = (end.reduceat(points, starts) for end in (np.minimum, np.maximum))
    return starts, ((low + high) / 2, np.linalg.norm(high - low, axis=1) / 2)


def _odds_and_marked(sensitivity: Sensitivity) -> tuple[NDArray, NDArray]:
    keen = np.array([0.5, *(getattr(sensitivity, name) for name in CLASSES[1:])])
    return keen / (1 - keen), CERTAIN * (1 - keen)


def _labelled(
    surface: Surface,
    cast: tuple[NDArray, NDArray],
    caster: Caster,
    views: list[View],
    order: list[int],
    read: Callable[[str], Probabilities],
    paper: bool,
    sensitivity: Sensitivity,
) -> Cloud:
    """The surface's points, and those of the `cast` ones that the views in `order` bear out."""
    (odds, marked), own = _odds_and_marked(sensitivity), len(surface.points)
    rules = paper, PAPER_MIN_COSINE if paper else MIN_COSINE, marked, surface.uncertainty
    centres, total = np.array([view.centre for view in views]), own + len(cast[0])
    sight = cache(lambda number: sight_of(views[number], caster, surface.roughness))
    marks = lru_cache(16)(lambda number: _marks(read(views[number].name)))

    def polled(points: NDArray, normals: NDArray, count: int) -> Cloud:
        votes = _no_votes(len(points), len(points) - count)
        starts, balls = _runs(points)
        runs = {n: own for n in order if len(own := starts[views[n].may_show(*balls)])}
        for number, marked_in_view in zip(
            runs, mapped(marks, list(runs), "Colorizing"), strict=True
        ):
            task = partial(
                vote, points, normals, votes, number, sight(number), marked_in_view, *rules
            )
            for_each(
                task, np.array_split(runs[number], len(runs[number]) // RUNS_PER_TASK + 1), "Voting"
            )
        label, share, doubtful = verdicts(
            votes.classes, votes.sharp, votes.support, odds, paper, count
        )
        face_best_views(points, normals, votes.best_view, centres)
        support = np.where(label == CRACK, *votes.support.T)
        columns = votes.views, votes.best_view, votes.pixel, votes.resolution, support, doubtful
        cloud = Cloud(points, normals, label, share, *columns, votes.good_views, count)
        return cloud.thinned_in_place((label[count:] != BACKGROUND) & (label[count:] != IGNORE))

    def piece(start: int) -> Cloud:
        here = np.s_[start : start + POINTS_AT_ONCE]
        there = np.s_[max(start - own, 0) : max(start + POINTS_AT_ONCE - own, 0)]
        points = np.concatenate([surface.points[here], cast[0][there]])
        normals = np.concatenate([surface.normals[here], cast[1][there]], dtype=np.float32)
        release(surface.points[here], surface.normals[here])
        return polled(points, normals, len(surface.points[here]))

    pieces = map(piece, range(0, max(total, 1), POINTS_AT_ONCE))
    whole = Cloud.chained(pieces, total) if total > POINTS_AT_ONCE else next(pieces)
    return replace(whole, sampled=surface.sampled)


def colorize(
    surface: Surface,
    views: list[View],
    read: Callable[[str], Probabilities],
    settings: Colorization,
    sensitivity: Sensitivity = USUAL,
    part: Part = WHOLE,
) -> Cloud:
    """Label the surface's points and the damage points. `read` gives a photo's probabilities."""
    landmark, marked = surface.points[0], _odds_and_marked(sensitivity)[1]
    order, slab = own_order(views, landmark), Slab.of(surface.points, part)
    first = views[order[0]]
    if slab:
        surface = slab.cut(surface)
        shows = may_show(views, surface.points)
        order = [number for number in order if shows[number]]
        surface = replace(surface, mesh=slab.screens(surface.mesh, [views[n] for n in order]))
    caster = Caster(surface.mesh)
    cast = damage_points(caster, [views[n] for n in order], read, marked, first, landmark)
    if slab:
        cast = cast[0][held := slab.holds(cast[0])], cast[1][held]
    paper = settings.weighting == "paper"
    return _labelled(surface, cast, caster, views, order, read, paper, sensitivity)


def marked_points(
    surface: Surface, caster: Caster, views: list[View], view: View, marks: Probabilities, code: int
) -> Cloud:
    """The damage points of what is marked in one view, taken as certain in all."""
    marked, landmark = _odds_and_marked(USUAL)[1], surface.points[0]
    cast = damage_points(caster, [view], lambda _: marks, marked, view, landmark)
    order = np.flatnonzero(may_show(views, cast[0])).tolist()
    sizes = {each.name: each.lens.size for each in views}
    bare = replace(surface, points=surface.points[:0], normals=surface.normals[:0], sampled=0)

    def certain(name: str) -> Probabilities:
        return Probabilities.uniform(sizes[name], code)

    return _labelled(bare, cast, caster, views, order, certain, False, USUAL)
