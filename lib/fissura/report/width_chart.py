"""A crack's width along its length, with its uncertainty and the limits of its conditions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.grading import Table
from fissura.polylines import runs
from fissura.register import Entry
from fissura.report.drawing import condition_colour, path_of, round_below
from fissura.survey.condition import SIGMAS

LEFT, RIGHT, TOP, BOTTOM = 52, 790, 26, 176
MAX_SAMPLES = 200

Tick = tuple[float, str]


@dataclass(frozen=True)
class WidthChart:
    line: str
    band: str
    across: list[Tick]
    up: list[Tick]
    limits: list[tuple[float, str, str]]  # with a name and a colour
    branches: list[float]  # where each further one begins


def _ticks(most: float, count: int) -> NDArray:
    return np.arange(0, most * 1.0001, round_below(most / count))


def width_chart(
    entry: Entry, step_mm: float, table: Table, most: int = MAX_SAMPLES
) -> WidthChart | None:
    """Branches follow one another. Of more than `most` samples, the widest of each few is shown."""
    width, sigma, branch = (
        np.array([(s.width_mm, s.sigma_mm, s.branch) for s in entry.widths], float).reshape(-1, 3).T
    )
    if not np.isfinite(width).any():
        return None
    length, highest = len(width) * step_mm / 1000, 1.08 * float(np.nanmax(width + SIGMAS * sigma))

    def x(metres: NDArray) -> NDArray:
        return LEFT + (RIGHT - LEFT) * metres / length

    def y(mm: NDArray | float) -> NDArray:
        return BOTTOM - (BOTTOM - TOP) * np.maximum(mm, 0) / highest

    along, starts = (
        x((np.arange(len(width)) + 0.5) * step_mm / 1000),
        np.flatnonzero(np.diff(branch)) + 1,
    )
    lines, bands = [], []
    for own in np.split(np.arange(len(width)), starts):
        bins = np.array_split(own, -(-len(own) * min(most, len(width)) // len(width)))
        rows = np.array([each[np.nan_to_num(width[each]).argmax()] for each in bins])
        for run in (rows[run] for run in runs(np.isfinite(width[rows]))):
            at = along[run] if len(run) > 1 else along[run[0]] + np.array([-2, 2])
            middle, reach = (np.resize(each[run], len(at)) for each in (width, SIGMAS * sigma))
            lines.append(np.c_[at, y(middle)])
            bands.append(
                np.c_[np.r_[at, at[::-1]], y(np.r_[middle + reach, (middle - reach)[::-1]])]
            )
    names = table.conditions
    limits = [
        (
            float(y(limit.size).round(1)),
            limit.condition,
            condition_colour(names.index(limit.condition), len(names)),
        )
        for limit in table.limits
        if limit.kind == entry.kind and limit.measure == "width" and limit.size < highest
    ]
    return WidthChart(
        path_of(lines),
        path_of(bands),
        [(round(float(x(tick))), f"{tick:g}") for tick in _ticks(length, 4)],
        [(round(float(y(tick))), f"{tick:g}") for tick in _ticks(highest, 2)],
        limits,
        x(starts * step_mm / 1000).round().tolist(),
    )
