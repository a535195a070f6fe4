"""Each defect's element, and the condition that a table suggests for it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fissura.config import Element
from fissura.errors import InputError
from fissura.formats.conditions import read_conditions
from fissura.frame import Frame
from fissura.grading import Table
from fissura.register import Entry
from fissura.survey.region import inside

SIGMAS, NONE = 2, "none"
# The deviations of the other measures, as shares: their errors on generated structures, rounded up.
SHARES = {"length": 0.03, "diameter": 0.03, "area": 0.03, "depth": 0.08}
ON_FACE_PX = 10  # a box or a mesh often ends at the very face that the defect lies on
PROBES = 40


@dataclass(frozen=True)
class Grading:
    usual: Table
    own: Mapping[str, Table]  # of the elements that have one

    @classmethod
    def read(cls, name: str, elements: Mapping[str, Element]) -> "Grading":
        own = {key: read_conditions(e.condition) for key, e in elements.items() if e.condition}
        return cls(read_conditions(name), own)

    def table_of(self, element: str | None) -> Table:
        return self.own.get(element or "", self.usual)

    @property
    def tables(self) -> list[Table]:
        return list(dict.fromkeys([self.usual, *self.own.values()]))

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(name for table in self.tables for name in table.conditions))

    def severity(self, entry: Entry) -> float:
        """From 0 to 1 in its own table. Without a condition, just above the best it may be."""
        names = self.table_of(entry.element).conditions
        steps = max(len(names) - 1, 1)
        if entry.condition in names:
            return names.index(entry.condition) / steps
        least = entry.condition_range and entry.condition_range[0]
        return (names.index(least) + 0.5) / steps if least in names else 0


def _measured(entry: Entry, measure: str) -> tuple[float, float] | None:
    """The size in mm or mm², and its deviation."""
    if measure == "width":
        if entry.decision and entry.decision.gauge_mm is not None:
            return entry.decision.gauge_mm, 0
        return (
            None
            if entry.max_width_mm is None
            else (entry.max_width_mm, entry.max_width_sigma_mm or 0)
        )
    size, factor = {
        "length": (entry.length_m, 1e3),
        "diameter": (entry.diameter_m, 1e3),
        "depth": (entry.max_depth_mm, 1),
        "area": (entry.area_m2, 1e6),
    }[measure]
    return None if size is None else (size * factor, size * factor * SHARES[measure])


def suggested(entry: Entry, table: Table) -> tuple[str | None, tuple[str, str] | None]:
    """The condition, and the best and the worst that it may be in, if those differ.

    There is no condition if it turns on a measure that is missing.
    """
    best = usual = worst = open_ended = -1
    for limit in (limit for limit in table.limits if limit.kind == entry.kind):
        rank = table.conditions.index(limit.condition)
        measured = _measured(entry, limit.measure) if limit.measure else (0, 0)
        if measured is None:
            open_ended = max(open_ended, rank)
            continue
        best, usual, worst = (
            max(so_far, rank) if limit.reached_by(measured[0] + sigmas * measured[1]) else so_far
            for so_far, sigmas in ((best, -SIGMAS), (usual, 0), (worst, SIGMAS))
        )
    names, worst = table.conditions, max(worst, open_ended)
    condition = names[usual] if usual >= max(open_ended, 0) else None
    return condition, ([*names, NONE][best], names[worst]) if best < worst else None


def _elements(entries: list[Entry], elements: Mapping[str, Element]) -> list[str | None]:
    """The one that holds the most of each defect; of two that hold as much, the first."""
    if not (entries and elements):
        return [None] * len(entries)
    vertices = (np.concatenate(entry.polylines) for entry in entries)
    probes = np.concatenate([v[np.linspace(0, len(v) - 1, PROBES).astype(int)] for v in vertices])
    play = np.repeat([ON_FACE_PX * entry.pixel for entry in entries], PROBES)
    held = [inside(probes, each, play).reshape(-1, PROBES).mean(1) for each in elements.values()]
    names = [None, *elements]
    rest = 1 - np.sum(held, axis=0) - 1e-9
    return [names[n] for n in np.argmax([rest, *held], axis=0)]


def graded(
    entries: list[Entry],
    grading: Grading,
    elements: Mapping[str, Element],
    frame: Frame,
    review: Path | None = None,
) -> list[Entry]:
    if elements and frame.adrift:
        raise InputError(f"The elements have no frame to lie in. {frame.problem}")
    done = []
    for entry, element in zip(entries, _elements(entries, elements), strict=True):
        table = grading.table_of(element)
        condition, span = suggested(entry, table) if entry.counts else (None, None)
        if entry.counts and entry.decision and (given := entry.decision.condition):
            condition, span = table.named(given), None
            if not condition:
                raise InputError(
                    f"{review}: defect {entry.id} has the condition '{given}', which the table "
                    f"{table.name} lacks. Use one of {', '.join(table.conditions)}."
                )
        done.append(replace(entry, element=element, condition=condition, condition_range=span))
    return done
