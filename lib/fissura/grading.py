"""A table of conditions, as users keep it in a spreadsheet."""

from dataclasses import dataclass

MEASURES = {"width": 1, "length": 1, "depth": 1, "diameter": 1, "area": 2}  # their dimensions


@dataclass(frozen=True)
class Limit:
    """A defect of this class is in `condition`, or worse, from this size on."""

    kind: str
    condition: str
    measure: str | None = None  # None: at any size
    size: float = 0.0  # in mm, or mm²
    inclusive: bool = True

    def reached_by(self, size: float) -> bool:
        rounded = round(size, 9)  # so that a reading at the limit does not fall to either side
        return rounded >= self.size if self.inclusive else rounded > self.size


@dataclass(frozen=True)
class Table:
    name: str
    conditions: tuple[str, ...]  # from the best to the worst
    limits: tuple[Limit, ...]

    def named(self, text: str) -> str | None:
        """The condition that `text` spells, whatever its case and spaces."""
        spellings = {"".join(name.lower().split()): name for name in self.conditions}
        return spellings.get("".join(text.lower().split()))
