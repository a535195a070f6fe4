"""What an engineer has decided on a defect: a row of review.csv."""

from dataclasses import dataclass

ACCEPTED, REJECTED, RECLASSIFIED, ADDED = VERDICTS = (
    "accepted",
    "rejected",
    "reclassified",
    "added",
)


@dataclass(frozen=True)
class Anchor:
    """Where a photo shows a defect. Unlike an id or a coordinate, that outlasts any rerun."""

    photo: str
    digest: str  # the start of the photo's SHA-256, or empty
    share: float  # of the defect, that the photo shows
    shape: str  # WKT, in the pixels that the photo's file stores


@dataclass(frozen=True)
class Decision:
    id: int
    found_as: str | None  # None: the engineer drew it
    verdict: str | None  # None: there is only a condition, a reading or a note
    anchor: Anchor
    reviewer: str
    date: str  # ISO 8601
    new_kind: str | None = None
    condition: str | None = None
    gauge_mm: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Unapplied:
    decision: Decision
    reason: str
