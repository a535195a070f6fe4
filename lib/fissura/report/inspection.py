"""All that a survey's report and exports are made from."""

from dataclasses import dataclass, field

from numpy.typing import NDArray

from fissura.camera import View
from fissura.change.findings import Change
from fissura.config import Survey
from fissura.decision import Unapplied
from fissura.formats.finished import Record
from fissura.frame import METRES_PER_UNIT, Frame
from fissura.orientation import Orientation
from fissura.register import Entry
from fissura.report.drawing import Picture
from fissura.survey.condition import Grading
from fissura.survey.coverage import Coverage


@dataclass(frozen=True, eq=False)
class History:
    """The comparison with an earlier survey."""

    record: Record
    method: str
    error: float  # of the alignment, in the results' unit
    pixel: float
    scale_gap: float | None  # between the two surveys' scales, as a share
    changes: list[Change]
    pictures: dict[int, tuple[Picture, Picture]]  # before and after, by place in `changes`


@dataclass(frozen=True, eq=False)
class Inspection:
    record: Record
    entries: list[Entry]
    views: list[View]  # in the results' frame
    frame: Frame
    orientation: Orientation
    coverage: Coverage
    grading: Grading
    unapplied: list[Unapplied] = field(default_factory=list)
    history: History | None = None

    @property
    def settings(self) -> Survey:
        return Survey(**self.record.settings)

    @property
    def title(self) -> str:
        return self.record.settings["title"] or self.record.name

    @property
    def counted(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.counts]

    @property
    def metres(self) -> float | None:
        """The length of the results' unit."""
        return METRES_PER_UNIT[self.frame.unit] if self.frame.unit else None

    @property
    def up(self) -> NDArray | None:
        return None if self.frame.up is None else self.frame.transform.rotation @ self.frame.up
