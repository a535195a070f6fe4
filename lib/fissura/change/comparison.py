"""Every defect of two surveys, matched and judged."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fissura.change.alignment import Alignment, aligned
from fissura.change.areas import AreaJudge
from fissura.change.cracks import CrackJudge
from fissura.change.epoch import Epoch
from fissura.change.findings import GONE, NEW, NOT_OBSERVED, STATUSES, Change
from fissura.change.pair import Pair
from fissura.classes import CLASSES, CRACK, DEFECT_CLASSES
from fissura.formats.finished import Listed
from fissura.parallel import progress

UNLISTED = "the earlier photos show it too, though that survey does not list it"
MISSED = "the photos still show it, though it is not listed now"
UNSOUGHT = "the {} survey did not look for this class"


@dataclass(frozen=True, eq=False)
class Compared:
    alignment: Alignment
    changes: list[Change]
    pair: Pair  # from the later survey


def _judged(pair: Pair, defects: list[Listed], other: str) -> Iterator[Change]:
    for kind in DEFECT_CLASSES:
        own = sorted((d for d in defects if d.kind == kind), key=lambda d: d.photo)
        judge = (CrackJudge if kind == CLASSES[CRACK] else AreaJudge)(pair, kind)
        for change in map(judge, progress(own, len(own), f"Comparing: {kind}")):
            if kind in pair.other.sought or change.previous_ids:
                yield change
            else:
                yield Change(change.id, (), kind, NOT_OBSERVED, [UNSOUGHT.format(other)])


def _with_history(change: Change, heirs: Counter[int]) -> Change:
    remarks = [UNLISTED] * (not change.previous_ids and change.status not in (NEW, NOT_OBSERVED))
    remarks += ["merged"] * (len(change.previous_ids) > 1)
    remarks += ["split"] * any(heirs[number] > 1 for number in change.previous_ids)
    return replace(change, remarks=remarks + change.remarks)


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
