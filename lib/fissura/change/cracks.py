"""Whether a crack is new, longer or wider.

A model may miss in one survey what it finds in the other. So a stretch counts as new only if the
other survey's photo shows plain surface there.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.change.epoch import Epoch
from fissura.change.findings import (
    GROWN,
    MAX_UNSEEN_SHARE,
    NEW,
    NOT_OBSERVED,
    PARTLY,
    UNCHANGED,
    Change,
    Difference,
)
from fissura.change.pair import Pair
from fissura.formats.finished import Listed
from fissura.polylines import resampled, runs
from fissura.survey.stations import Stations
from fissura.survey.valleys import LONE_DARKNESS, darkest_path
from fissura.survey.width import measure_in_view
from fissura.voxels import split_by

STEP_PX, SLACK_PX = 2, 5
CHORD_STEPS, SMOOTHING_STEPS, MIN_RUN_STEPS = 8, 7, 5
CLEAR_DARKNESS, SHOWN_SHARE = 0.1, 0.3  # blur alone can take half of a thin crack's darkness
LENGTH_LIMIT_PX = 18  # a crack's tip fades, and is placed no better
SIGMAS = 2.5
# Each survey's own bias of a crack's width, from its light, focus and slant.
BIAS_PX, BIAS_SHARE = 0.07, 0.015
SAMPLE_STEPS, TILE_STEPS = 8, 5
MIN_PAIRS, STRETCH_PAIRS, STRETCH_FACTOR = 3, 12, 1.6


def _darkness(epoch: Epoch, points: NDArray, photos: NDArray) -> NDArray:
    """Along a line of points; NaN where no photo shows it."""
    dark = np.full(len(points), np.nan)
    knots = np.linspace(0, len(points) - 1, len(points) // CHORD_STEPS + 2).round().astype(int)
    for start, end in pairwise(knots):
        shown = [n for n in dict.fromkeys(photos[start : end + 1]) if n >= 0]
        number = next((n for n in shown if epoch.shows(n, points[[start, end]]).all()), None)
        ends = None if number is None else epoch.views[number].project(points[[start, end]])
        if number is not None and ends is not None and np.linalg.norm(ends[1] - ends[0]) > 1:
            along = darkest_path(epoch.grey(number), *ends)[1]
            dark[start : end + 1] = along[
                np.linspace(0, len(along) - 1, end + 1 - start).astype(int)
            ]
    smooth = ndimage.median_filter(np.nan_to_num(dark), SMOOTHING_STEPS, mode="nearest")
    return np.where(np.isnan(dark), np.nan, smooth)


def _unlisted(pair: Pair, points: NDArray, width: float) -> tuple[NDArray, NDArray]:
    """Along a stretch that the other survey does not list: where it is absent, and where shown."""
    own, other, sharp = pair.sights(points, width)
    here = _darkness(pair.own, points, own.photo)
    there = _darkness(pair.other, pair.there(points), other.photo)
    shown = there > np.fmax(LONE_DARKNESS, SHOWN_SHARE * here)
    absent = sharp & (there >= 0) & ~shown & (here > CLEAR_DARKNESS)
    if absent.any():
        tied = pair.tied(points[::TILE_STEPS])
        absent &= np.isin(other.photo, other.photo[::TILE_STEPS][tied])
        absent &= ndimage.binary_dilation(tied, iterations=4).repeat(TILE_STEPS)[: len(points)]
    absent = ndimage.median_filter(absent, MIN_RUN_STEPS, mode="nearest")
    return ndimage.binary_opening(absent, np.ones(MIN_RUN_STEPS)), shown


def _listed_gains(pair: Pair, crack: Listed, before: list[Listed]) -> NDArray:
    """(n, 5): the place, the width and its gain, for each sample that both surveys list."""
    old, new = np.concatenate([crack.widths[:0], *(each.widths for each in before)]), crack.widths
    if min(len(old), len(new)) < MIN_PAIRS:
        return np.empty((0, 5))
    index = KDTree(old[:, :3])
    step, (gap, near) = np.median(index.query(index.data, [2])[0]), index.query(new[:, :3], 2)
    paired = gap[:, 0] < 0.6 * step + 2 * pair.error
    weights = np.maximum(1 - gap / (1.01 * step + 2 * pair.error), 0)[paired]
    then = (old[near[paired], 3] * weights).sum(1) / weights.sum(1)
    return np.c_[new[paired], new[paired, 3] - then]


def _widths_in(epoch: Epoch, points: NDArray, ahead: NDArray, band: float) -> NDArray:
    """From each place's best photo. The crack runs from `points` to those `ahead`."""
    at, tangents, widths = epoch.sights(points), unit(ahead - points), np.full(len(points), np.nan)
    across, bands = unit(np.cross(at.normal, tangents)), np.full(len(points), band)
    every = Stations(points, tangents, across, bands, at.photo, at.photo)
    for own in (own for own in split_by(at.photo) if at.photo[own[0]] >= 0):
        number, stations = at.photo[own[0]], Stations(*(field[own] for field in every))
        widths[own] = measure_in_view(epoch.grey(number), epoch.views[number], stations)[0]
    return widths


def _measured_gains(pair: Pair, lines: list[NDArray], band: float) -> NDArray:
    """As `_listed_gains`, from the photos: where a survey missed the crack, or has no scale."""
    points = np.concatenate([line[2:-4:SAMPLE_STEPS] for line in lines])
    ahead = points + np.concatenate([(line[4:] - line[:-4])[:-2:SAMPLE_STEPS] for line in lines])
    if len(points) < MIN_PAIRS:
        return np.empty((0, 5))
    now = _widths_in(pair.own, points, ahead, band)
    then = _widths_in(pair.other, pair.there(points), pair.there(ahead), band / pair.scale)
    gains = now - then * pair.scale
    return np.c_[points, now, gains][np.isfinite(gains)]


def _widening(pair: Pair, samples: NDArray) -> tuple[Difference | None, NDArray]:
    """Over all of the crack, or else over a stretch that has opened; and the places of that."""
    places, widths, gains = samples[:, :3], samples[:, 3], samples[:, 4]
    if len(samples) < MIN_PAIRS:
        return None, places[:0]
    own, other, _ = pair.sights(places, 0)
    pixels = np.hypot(own.pixel, np.where(other.photo >= 0, other.pixel, own.pixel))
    bias = np.hypot(BIAS_PX * pixels, np.sqrt(2) * BIAS_SHARE * widths)
    # From neighbours, so that a stretch that has opened does not pass for scatter.
    scatter = 1.05 * np.median(np.abs(np.diff(gains)))

    def over(rows: NDArray | slice, factor: float) -> Difference:
        middle = np.median(gains[rows])
        mean = np.clip(gains[rows], middle - 2 * scatter, middle + 2 * scatter).mean()
        sigma = np.hypot(np.median(bias[rows]), scatter / np.sqrt(len(gains[rows])))
        return Difference(float(mean), float(factor * SIGMAS * sigma))

    whole, starts = over(np.s_[:], 1), range(0, len(gains) - STRETCH_PAIRS + 1, 3)
    stretches = (start + np.arange(STRETCH_PAIRS) for start in starts)
    opened = [(found, rows) for rows in stretches if (found := over(rows, STRETCH_FACTOR)).grown]
    if whole.grown or not opened:
        return whole, places if whole.grown else places[:0]
    most = max((found for found, _ in opened), key=lambda found: found.value)
    return most, places[np.unique([rows for _, rows in opened])]


class CrackJudge:
    def __init__(self, pair: Pair, kind: str) -> None:
        self._pair, self._others = pair, [each for each in pair.others if each.kind == kind]
        samples = [resampled(each.polylines, STEP_PX * pair.own.pixel) for each in self._others]
        self._index = KDTree(np.concatenate([np.empty((0, 3)), *samples]))
        self._counts = np.array(list(map(len, samples)), int)
        self._owner = np.repeat(np.arange(len(samples)), self._counts)

    def _predecessors(self, points: NDArray, step: float, slack: float) -> list[Listed]:
        """Those that run along it for more than a crossing does."""
        gap, near = self._index.query(points, distance_upper_bound=slack)
        common = step * np.bincount(self._owner[near[gap < slack]], minlength=len(self._others))
        shorter = np.minimum(self._counts * STEP_PX * self._pair.own.pixel, step * len(points))
        return [
            self._others[n] for n in np.flatnonzero(common > np.minimum(5 * slack, 0.6 * shorter))
        ]

    def __call__(self, crack: Listed) -> Change:
        pair, width = self._pair, float(np.median(crack.widths[:, 3])) if len(crack.widths) else 0
        pixel = pair.pixel_at(np.concatenate(crack.polylines))
        step, slack = STEP_PX * pixel, SLACK_PX * pixel + 2 * pair.error + width / 2
        lines = [resampled([line], step) for line in crack.polylines]
        before, growth = self._predecessors(np.concatenate(lines), step, slack), []
        shown = unknown = 0
        for line in lines:
            apart = np.isinf(self._index.query(line, distance_upper_bound=slack)[0])
            for run in runs(ndimage.binary_dilation(apart, iterations=round(slack / step))):
                if len(line[run]) >= MIN_RUN_STEPS:
                    absent, there = _unlisted(pair, line[run], width)
                    growth += [line[run][piece] for piece in runs(absent)]
                    shown, unknown = (
                        shown + (there & ~absent).sum(),
                        unknown + (~there & ~absent).sum(),
                    )
        added = sum(map(len, growth))
        length = Difference(added * step, LENGTH_LIMIT_PX * pixel + 2 * pair.error)
        remarks = [PARTLY] if unknown * step > 2 * length.limit else []
        if not before and added >= shown and length.grown:
            # The rest of it may have been there, out of sight.
            if added > unknown:
                return Change(crack.id, (), crack.kind, NEW, remarks, length, growth=growth)
            return Change(crack.id, (), crack.kind, NOT_OBSERVED)
        if not before and shown <= unknown and not length.grown:
            return Change(crack.id, (), crack.kind, NOT_OBSERVED)
        samples = _listed_gains(pair, crack, before)
        if len(samples) < max(MIN_PAIRS, len(crack.widths) / 4):
            samples = _measured_gains(pair, lines, max(2 * width, SLACK_PX * pixel))
        widening, wider = _widening(pair, samples)
        growth *= length.grown
        if len(wider):
            index = KDTree(wider)
            reach = np.median(index.query(index.data, [2])[0])
            growth += [line[run] for line in lines for run in runs(index.query(line)[0] < reach)]
        if not widening:
            remarks.append("its widths could not be compared")
        elif widening.value < -widening.limit:
            remarks.append("narrower than before")
        status = GROWN if length.grown or len(wider) else UNCHANGED
        if status == UNCHANGED and before and pair.unseen_share(before) > MAX_UNSEEN_SHARE:
            status, remarks = NOT_OBSERVED, list(dict.fromkeys([PARTLY, *remarks]))
        ids = tuple(each.id for each in before)
        return Change(crack.id, ids, crack.kind, status, remarks, length, widening, growth=growth)
