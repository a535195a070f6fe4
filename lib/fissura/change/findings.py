"""What a comparison finds: a row of changes.csv for each defect of either survey."""

from dataclasses import dataclass, field

from numpy.typing import NDArray

NEW, GROWN, GONE, NOT_OBSERVED, UNCHANGED = STATUSES = (
    "new",
    "grown",
    "gone",
    "not_observed",
    "unchanged",
)
PARTLY, MAX_UNSEEN_SHARE = "part of it could not be compared", 0.25
COLUMNS = (
    *("id", "previous_id", "status", "class", "length_change_m", "length_limit_m"),
    *("width_change_mm", "width_limit_mm", "area_change_m2", "area_limit_m2", "remark"),
)


@dataclass(frozen=True)
class Difference:
    """In the later frame's unit. Within the limit, the surveys' uncertainty explains it."""

    value: float
    limit: float

    @property
    def grown(self) -> bool:
        return self.value > self.limit


@dataclass(frozen=True, eq=False)
class Change:
    id: int | None
    previous_ids: tuple[int, ...]
    kind: str
    status: str
    remarks: list[str] = field(default_factory=list)
    length: Difference | None = None
    width: Difference | None = None
    area: Difference | None = None
    growth: list[NDArray] = field(default_factory=list)  # the lines to highlight

    def cells(self, metres: float | None) -> dict[str, object]:
        cells: dict[str, object] = {"id": self.id, "status": self.status, "class": self.kind}
        cells |= {
            "previous_id": " ".join(map(str, self.previous_ids)),
            "remark": "; ".join(self.remarks),
        }
        for name, unit, factor, power in (
            ("length", "m", 1, 1),
            ("width", "mm", 1000, 1),
            ("area", "m2", 1, 2),
        ):
            if (found := getattr(self, name)) and metres:
                cells[f"{name}_change_{unit}"] = found.value * factor * metres**power
                cells[f"{name}_limit_{unit}"] = found.limit * factor * metres**power
        return cells
