"""The pieces that the page and the PDF lay out: cells, tables and cards of plain text."""

from dataclasses import dataclass
from typing import Any

from fissura.register import Entry
from fissura.report.drawing import COLOURS, CONDITION_COLOURS, GREY, condition_colour
from fissura.report.inspection import Inspection

GOOD, DOUBTFUL, BAD = CONDITION_COLOURS[:3]


@dataclass(frozen=True)
class Cell:
    text: str
    colour: str | None = None
    strong: bool = False


@dataclass(frozen=True)
class Grid:
    head: list[str]
    rows: list[list[Cell]]
    words: list[int]  # the columns that hold text; the others hold numbers

    @classmethod
    def of(cls, head: list[str], rows: Any, *words: int) -> "Grid":
        cells = [[c if isinstance(c, Cell) else Cell(str(c or "")) for c in row] for row in rows]
        return cls(head, cells, list(words))


@dataclass(frozen=True)
class Card:
    label: Cell
    value: str
    detail: str


def named(word: str) -> str:
    return word.replace("_", " ").capitalize()


def kind_cell(kind: str) -> Cell:
    return Cell(named(kind), COLOURS[kind])


def condition_cell(inspection: Inspection, name: str | None, element: str | None = None) -> Cell:
    tables = [inspection.grading.table_of(element), *inspection.grading.tables]
    names = next((table.conditions for table in tables if name in table.conditions), None)
    return (
        Cell(name, condition_colour(names.index(name), len(names)))
        if name and names
        else Cell("Not graded", GREY)
    )


def graded_cell(inspection: Inspection, entry: Entry) -> Cell:
    """With the range, where the uncertainty straddles a limit."""
    cell, span = (
        condition_cell(inspection, entry.condition, entry.element),
        " to ".join(entry.condition_range or ()),
    )
    if not entry.condition:
        return Cell(span, GREY if span else None)
    return Cell(f"{cell.text} ({span})" if span else cell.text, cell.colour)


def percent(share: float) -> str:
    """Rounded down, so that nothing unseen passes for inspected."""
    return f"{int(100 * share + 1e-9)}%"
