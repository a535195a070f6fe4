"""Totals of the register. Rejected defects count in none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fissura.classes import CLASSES, CRACK, DEFECT_CLASSES
from fissura.register import Entry


@dataclass(frozen=True)
class Quantity:
    element: str | None
    kind: str
    condition: str | None
    count: int
    length_m: float | None
    area_m2: float | None
    net_area_m2: float | None  # without what another row holds, so that these add up
    unmeasured: int  # defects that the sums lack


def _sum(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _net_areas(entries: list[Entry]) -> dict[int, float | None]:
    """A spall keeps its area, and with it its condition. Its rust adds only what runs beyond it."""
    by_id, nets = {e.id: e for e in entries}, {e.id: e.area_m2 for e in entries}
    for union in (entry for entry in entries if entry.parts):
        spall, *rusts = (by_id[part] for part in union.parts)
        rusts = [rust for rust in rusts if rust.counts and rust.area_m2]
        whole, beyond = sum(rust.area_m2 or 0 for rust in rusts), 0.0
        if spall.counts and spall.area_m2:
            nets[union.id], beyond = 0.0, max((union.area_m2 or 0) - spall.area_m2, 0)
        elif not (union.counts and union.area_m2):
            continue
        nets |= {rust.id: (rust.area_m2 or 0) * min(beyond / whole, 1) for rust in rusts}
    return nets


def quantities(
    entries: list[Entry], conditions: Sequence[str] = (), elements: Sequence[str] = ()
) -> list[Quantity]:
    """By class, and by those of the `conditions` and `elements` that are given, in their order."""
    counted = [entry for entry in entries if entry.counts]
    nets = _net_areas(entries)
    places, states = [*elements, None], [*conditions, None]
    groups = defaultdict(list)
    for entry in counted:
        place = places.index(entry.element if elements else None)
        state = states.index(entry.condition if conditions else None)
        groups[place, DEFECT_CLASSES.index(entry.kind), state].append(entry)
    found = []
    for (place, kind, state), own in sorted(groups.items(), key=lambda pair: pair[0]):
        lengths, areas = [e.length_m for e in own], [e.area_m2 for e in own]
        net = _sum([nets[e.id] for e in own])
        missing = (lengths if own[0].kind == CLASSES[CRACK] else areas).count(None)
        key = places[place], DEFECT_CLASSES[kind], states[state]
        found.append(Quantity(*key, len(own), _sum(lengths), _sum(areas), net, missing))
    return found
