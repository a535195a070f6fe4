"""An engineer's decisions, applied to the register."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np
import shapely

from fissura.camera import View, unit
from fissura.classes import CLASSES, CRACK, SPALLING
from fissura.decision import RECLASSIFIED, REJECTED, Anchor, Decision, Unapplied
from fissura.outlines import solid
from fissura.register import Entry
from fissura.survey.anchors import agreement, shape_in
from fissura.survey.remeasuring import Remeasurer

log = logging.getLogger(__name__)

SAME_DEFECT = 0.5  # more than half of each lies on the other, so it can hold for only one
SAME_AS_DRAWN = 0.75
NO_PHOTO = "its photo is not among the oriented ones, or has changed"
NO_DEFECT = "no defect of its class has that shape in its photo now"
GROWN = "its defect is now the lesser part of a larger one"
MERGED = "its defect is now one with that of decision {}"
NO_SURFACE = "the surface has nothing under the drawing"
NO_LINE = "the defect has no centre line to measure as a crack"
HAS_PARTS = "exposed rebar is made of its parts; reject it, or reclassify those"


class _Finder:
    """Finds defects by their shapes in the photos."""

    def __init__(self, entries: list[Entry], tool: Remeasurer) -> None:
        self._entries, self._tool = entries, tool
        self._views = {view.name: view for view in tool.views}
        self._digests = {photo.name: photo.digest for photo in tool.album.photos}
        vertices = [np.concatenate(entry.polylines) for entry in entries]
        self._middles = np.reshape([v.mean(0) for v in vertices], (-1, 3))
        self._radii = np.array([np.linalg.norm(v - v.mean(0), axis=1).max() for v in vertices])

    def view_of(self, anchor: Anchor, exact: bool) -> View | None:
        """A photo that is renamed keeps its digest; one whose tags are edited, its name."""
        same = [name for name in self._views if self._digests[name].startswith(anchor.digest)]
        if anchor.digest and same and anchor.photo not in same:
            return self._views[same[0]]
        return self._views.get(anchor.photo) if anchor.photo in same or not exact else None

    def matches(
        self, shape: shapely.Geometry, share: float, view: View, kind: str | None
    ) -> Iterator[tuple[float, int]]:
        """The agreement and the id of each defect that most of the shape lies on."""
        placed = self._tool.frame.transform.view(view)
        if not len(rays := placed.rays(shapely.get_coordinates(shape))):
            return
        axis, ways = unit(np.nanmean(rays, axis=0)), self._middles - placed.centre
        own = np.arccos(np.clip(np.nanmin(rays @ axis), -1, 1))
        ratio = self._radii / np.linalg.norm(ways, axis=1)
        reach = own + np.where(ratio < 1, np.arcsin(ratio.clip(max=1)), np.pi)
        for number in np.flatnonzero(np.arccos((unit(ways) @ axis).clip(-1, 1)) < reach):
            entry = self._entries[number]
            shares = agreement(shape, share, entry, placed) if entry.kind == kind else (0, 0)
            if shares[0] > SAME_DEFECT and not self._tool.is_hidden(entry, view):
                yield min(shares), entry.id


def _shape(anchor: Anchor) -> shapely.Geometry:
    shape = shapely.from_wkt(anchor.shape)
    return solid(shape) if shapely.get_dimensions(shape) == 2 else shape


def _claims(
    decisions: list[Decision], finder: _Finder, unapplied: list[Unapplied]
) -> dict[int, Decision]:
    """By the id that the defect has now."""
    claims, within = defaultdict(list), defaultdict(list)
    for decision in decisions:
        anchor, kind, new = decision.anchor, decision.found_as, decision.new_kind
        if not (view := finder.view_of(anchor, exact=False)):
            unapplied.append(Unapplied(decision, NO_PHOTO))
            continue
        found = list(finder.matches(_shape(anchor), anchor.share, view, kind))
        if not found and decision.verdict == RECLASSIFIED and CLASSES[CRACK] not in (kind, new):
            found = list(finder.matches(_shape(anchor), anchor.share, view, new))
        score, number = max(found, default=(0, 0))
        if score > SAME_DEFECT:
            claims[number].append((score, decision))
        else:
            unapplied.append(Unapplied(decision, GROWN if found else NO_DEFECT))
            within[number].append(decision)
    settled = {}
    for number, scored in claims.items():
        first, *others = (decision for _, decision in sorted(scored, key=lambda pair: -pair[0]))
        unapplied += [Unapplied(other, MERGED.format(first.id)) for other in others]
        own = first.verdict, first.new_kind
        if against := [d for d in others + within[number] if (d.verdict, d.new_kind) != own]:
            unapplied.append(Unapplied(first, MERGED.format(against[0].id)))
        else:
            settled[number] = first
    return settled


def _decided(entry: Entry, decision: Decision, tool: Remeasurer) -> Entry | str:
    """Or the reason why the decision cannot apply."""
    if decision.verdict == RECLASSIFIED and decision.new_kind and decision.new_kind != entry.kind:
        if entry.parts:
            return HAS_PARTS
        if not (changed := tool.as_kind(entry.members, decision.new_kind)):
            return NO_LINE
        entry = replace(changed, id=entry.id)
    return replace(entry, review=decision.verdict, decision=decision)


def _without_broken_unions(entries: dict[int, Entry]) -> None:
    """Exposed rebar falls with its spall or its last bar, unless the engineer decided on it."""
    for number, entry in entries.items():
        kinds = {entries[part].kind for part in entry.parts if entries[part].counts}
        if (
            entry.parts
            and not entry.decision
            and not (CLASSES[SPALLING] in kinds and len(kinds) > 1)
        ):
            entries[number] = replace(entry, review=REJECTED)


def _renumbered(entries: dict[int, Entry], reserved: set[int]) -> list[Entry]:
    ids = {number: e.decision.id for number, e in entries.items() if e.decision}
    ids |= {n: n for n in entries if n not in ids and n not in reserved}
    taken = reserved | set(ids.values())
    free = (number for number in count(1) if number not in taken)
    ids |= {n: next(free) for n in entries if n not in ids}
    done = [
        replace(e, id=ids[number], parts=tuple(ids[part] for part in e.parts))
        for number, e in entries.items()
    ]
    return sorted(done, key=lambda entry: entry.id)


def reviewed(
    found: list[Entry], decisions: list[Decision], tool: Remeasurer
) -> tuple[list[Entry], list[Unapplied]]:
    entries, finder = {entry.id: entry for entry in found}, _Finder(found, tool)
    unapplied: list[Unapplied] = []
    for number, decision in _claims(
        [d for d in decisions if d.found_as], finder, unapplied
    ).items():
        if isinstance(outcome := _decided(entries[number], decision, tool), str):
            unapplied.append(Unapplied(decision, outcome))
        else:
            entries[number] = outcome
    for decision in (decision for decision in decisions if not decision.found_as):
        # Nothing else would tell if the photo under a drawing had been replaced.
        view, before = finder.view_of(decision.anchor, exact=True), tool.cloud
        entry = view and tool.drawn(_shape(decision.anchor), view, decision.new_kind or "")
        if not (view and entry):
            unapplied.append(Unapplied(decision, NO_SURFACE if view else NO_PHOTO))
            continue
        # It must not count twice if a later model finds it, or if it was drawn again.
        shape, share = shape_in(entry, tool.frame.transform.view(view))
        others = _Finder([replace(e, id=n) for n, e in entries.items() if n < 0], tool)
        seen = shape, max(share, 0.01), view, entry.kind
        twins = [twin for each in (finder, others) for twin in each.matches(*seen)]
        score, number = max((twin for twin in twins if entries[twin[1]].counts), default=(0, 0))
        if score < SAME_AS_DRAWN or decision.verdict == REJECTED:
            number = -decision.id
        else:
            entry, tool.cloud = entries[number], before
        if entry.decision:
            unapplied.append(Unapplied(decision, MERGED.format(entry.decision.id)))
        else:
            entries[number] = replace(entry, review=decision.verdict, decision=decision)
    _without_broken_unions(entries)
    unapplied.sort(key=lambda each: each.decision.id)
    for each in unapplied:
        log.warning("The decision on defect %d is not applied: %s.", each.decision.id, each.reason)
    return _renumbered(entries, {decision.id for decision in decisions}), unapplied
