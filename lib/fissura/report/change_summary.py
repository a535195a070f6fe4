"""What the page and the PDF say of change."""

from collections import Counter
from collections.abc import Iterator

from fissura.change.findings import STATUSES, UNCHANGED, Change
from fissura.frame import MAX_SCALE_ERROR
from fissura.report.cells import BAD, DOUBTFUL, GOOD, Card, Cell, Grid, kind_cell, named
from fissura.report.drawing import GREY
from fissura.report.inspection import History, Inspection

COLOURS = dict(zip(STATUSES, (BAD, DOUBTFUL, "#17518f", GREY, GOOD), strict=True))
MEASURES = {"length": ("m", 3), "width": ("mm", 2), "area": ("m2", 4)}


def change_cards(history: History) -> list[Card]:
    counts = Counter(change.status for change in history.changes)
    return [Card(Cell(named(s), COLOURS[s]), f"{counts[s]:,}", "") for s in STATUSES]


def alignment_text(inspection: Inspection, history: History) -> str:
    error, days = f"{history.error / history.pixel:.1f} ground pixels", history.record.album.days
    if inspection.metres:
        error = f"{1000 * history.error * inspection.metres:.2f} mm, or {error}"
    return (
        f"Compared with {history.record.name}{f', taken {days}' if days else ''}. The two were "
        f"aligned by {history.method}, with an error of {error}. A defect has grown if a "
        "difference is beyond its limit, which the uncertainty of both surveys sets."
    )


def change_notes(inspection: Inspection, history: History) -> Iterator[str]:
    now, then = inspection.record, history.record
    if now.model != then.model:
        yield f"The surveys' models differ: {then.model} then, and {now.model} now."
    if now.version != then.version:
        yield f"The surveys' versions differ: Fissura {then.version} then, and {now.version} now."
    keys = ("sensitivity", "width", "outline", "colorization")
    if changed := [
        key for key in keys if now.settings[key] != then.settings.get(key, now.settings[key])
    ]:
        yield f"The surveys' settings differ in {', '.join(changed)}, which can move the measures."
    if history.scale_gap and abs(history.scale_gap) > MAX_SCALE_ERROR:
        yield (
            f"The surveys' scales differ by {abs(history.scale_gap):.1%}, so one of them is wrong. "
            "The earlier measures were brought to this survey's."
        )
    if now.album.days and then.album.days and then.album.days > now.album.days:
        yield "The previous survey's photos are dated later than these. Are the two swapped?"


def differences(change: Change, metres: float | None) -> dict[str, str]:
    cells = change.cells(metres)
    return {
        name: f"{cells[key]:+.{digits}f} ({cells[f'{name}_limit_{unit}']:.{digits}f})".replace(
            f" ({0:.{digits}f})", ""
        )
        for name, (unit, digits) in MEASURES.items()
        if (key := f"{name}_change_{unit}") in cells
    }


def caption(change: Change, metres: float | None) -> str:
    cells, parts = change.cells(metres), []
    for (name, (unit, digits)), word in zip(
        MEASURES.items(), ("long", "wide", "larg"), strict=True
    ):
        if (found := getattr(change, name)) and found.grown:
            value = cells.get(f"{name}_change_{unit}")
            amount = "" if value is None else f"{value:.{digits}f} {unit.replace('2', '²')} "
            parts.append(amount + f"{word.removesuffix('e')}er" * bool(change.previous_ids))
    number = change.id or f"{change.previous_ids[0]} of the earlier survey"
    words = filter(None, [named(change.status).lower(), *map(str.strip, parts)])
    return f"{named(change.kind)} {number}: {', '.join(words)}"


def change_grid(inspection: Inspection, history: History) -> Grid:
    """A defect that is plainly unchanged is only counted."""
    rows = []
    for change in (c for c in history.changes if c.status != UNCHANGED or c.remarks):
        found = differences(change, inspection.metres)
        grown = {name for name in found if getattr(change, name).grown}
        rows.append(
            [
                change.id,
                ", ".join(map(str, change.previous_ids)),
                kind_cell(change.kind),
                Cell(named(change.status), COLOURS[change.status]),
                *(Cell(found.get(name, ""), strong=name in grown) for name in MEASURES),
                named("; ".join(change.remarks)),
            ]
        )
    head = [
        "Id",
        "Before",
        "Class",
        "Status",
        "Length (limit), m",
        "Width (limit), mm",
        "Area (limit), m²",
        "Remark",
    ]
    return Grid.of(head, rows, 2, 3, 7)
