"""Every defect of two surveys, matched and judged."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fissura.change.alignment import Alignment, aligned
from fissura.change.areas import AreaJudge
from fissura.change.cracks import CrackJudge
from fissura.change.epoch import Epoch
from fissura.change.findings import GONE, GROWN, NEW, NOT_OBSERVED, STATUSES, UNCHANGED, Change
from fissura.change.pair import Pair
from fissura.classes import CLASSES, CRACK, DEFECT_CLASSES
from fissura.formats.finished import Listed
from fissura.parallel import progress

UNLISTED = "the earlier photos show it too, though that survey does not list it"
MISSED = "the photos still show it, though it is not listed now, or is rejected"
UNSOUGHT = "the {} survey did not look for this class"


@dataclass(frozen=True, eq=False)
class Compared:
    alignment: Alignment
    changes: list[Change]
    pair: Pair  # from the later survey


def _judged(pair: Pair, defects: list[Listed], other: str) -> Iterator[Change]:
    statuses: dict[int, str] = {}
    spalls = {bar: union.parts[0] for union in defects for bar in union.parts[1:]}
    for kind in DEFECT_CLASSES:
        own = sorted((d for d in defects if d.kind == kind), key=lambda d: d.photo)
        judge = (CrackJudge if kind == CLASSES[CRACK] else AreaJudge)(pair, kind)
        for defect in progress(own, len(own), f"Comparing: {kind}"):
            change, parts = judge(defect), {statuses.get(part) for part in defect.parts}
            if not change.previous_ids and kind not in pair.other.sought:
                change = Change(change.id, (), kind, NOT_OBSERVED, [UNSOUGHT.format(other)])
            elif not change.previous_ids and statuses.get(spalls.get(defect.id, 0)) == NEW:
                change = Change(change.id, (), kind, NEW, growth=defect.polylines)
            elif not change.previous_ids and parts:
                # Exposed rebar is new with its bar, however little of its area that takes.
                status = (
                    NEW
                    if parts & {NEW, GROWN}
                    else NOT_OBSERVED
                    if NOT_OBSERVED in parts
                    else UNCHANGED
                )
                change = Change(
                    change.id, (), kind, status, growth=defect.polylines * (status == NEW)
                )
            statuses[defect.id] = change.status
            yield change


def _with_history(change: Change, heirs: Counter[int]) -> Change:
    remarks = [UNLISTED] * (not change.previous_ids and change.status not in (NEW, NOT_OBSERVED))
    remarks += ["merged"] * (len(change.previous_ids) > 1)
    remarks += ["split"] * any(heirs[number] > 1 for number in change.previous_ids)
    # Without its earlier outline, an area's size cannot be compared.
    unsized = UNLISTED in remarks and change.kind != CLASSES[CRACK]
    return replace(
        change, status=NOT_OBSERVED if unsized else change.status, remarks=remarks + change.remarks
    )


def compared(earlier: Epoch, later: Epoch, name: object) -> Compared:
    alignment = aligned(earlier, later, name)
    forward, backward = Pair.both_ways(earlier, later, alignment)
    changes = list(_judged(forward, later.defects, "earlier"))
    heirs = Counter(number for change in changes for number in change.previous_ids)
    changes = [_with_history(change, heirs) for change in changes]
    # What is gone is what would be new if time ran backwards.
    for found in _judged(backward, [d for d in earlier.defects if d.id not in heirs], "later"):
        status = GONE if found.status == NEW else NOT_OBSERVED
        remarks = found.remarks if found.status in (NEW, NOT_OBSERVED) else [MISSED]
        changes.append(Change(None, (found.id or 0,), found.kind, status, remarks))
    changes.sort(key=lambda c: (STATUSES.index(c.status), c.id is None, c.id or 0, c.previous_ids))
    return Compared(alignment, changes, forward)
