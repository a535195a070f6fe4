"""defects.xlsx: the register, its totals and its changes, with units and typed cells."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from fissura.change.findings import COLUMNS as CHANGE_COLUMNS
from fissura.decision import REJECTED
from fissura.errors import InputError
from fissura.formats.register import (
    DECIMALS,
    DEFECT_COLUMNS,
    QUANTITY_COLUMNS,
    WIDTH_COLUMNS,
    Row,
    defect_row,
    quantity_rows,
    row_of,
    width_rows,
)
from fissura.report.cells import named
from fissura.report.inspection import Inspection
from fissura.report.quality import quality
from fissura.report.summary import notes
from fissura.survey.quantities import quantities

UNITS = {"m": "m", "mm": "mm", "m2": "m²", "m3": "m³", "deg": "°"}
MAX_ROWS = 1_048_575  # of a sheet


def heading(column: str, unit: str | None) -> str:
    name, _, suffix = column.rpartition("_")
    if column in ("x", "y", "z"):
        return f"{column} ({unit or 'no unit'})"
    return f"{named(name)} ({UNITS[suffix]})" if suffix in UNITS else named(column)


def _add_sheet(
    book: Workbook, name: str, columns: Sequence[str], rows: Iterable[Row], unit: str | None
) -> None:
    def style(column: str, rejected: bool) -> Any:
        digits = DECIMALS.get(column)
        shape = (
            "yyyy-mm-dd" if column == "reviewed" else "@" if digits is None else f"{0:.{digits}f}"
        )
        return book.add_format(
            {
                "num_format": shape,
                "font_color": "#8a939e" if rejected else "#000000",
                "font_strikeout": rejected,
            }
        )

    sheet, count = book.add_worksheet(name), 0
    styles = {
        rejected: [style(column, rejected) for column in columns] for rejected in (False, True)
    }
    head = book.add_format({"bold": True, "bg_color": "#e6e9ed", "bottom": 1})
    widths = [len(heading(column, unit)) + 4 for column in columns]
    for place, column in enumerate(columns):
        sheet.write_string(0, place, heading(column, unit), head)
    for count, row in enumerate(rows, 1):
        if count > MAX_ROWS:
            raise InputError(f"A workbook cannot hold over {MAX_ROWS:,} rows. Raise width.step_mm.")
        for place, (column, value) in enumerate(row.items()):
            if value is None:
                continue
            write = sheet.write_number if column in DECIMALS else sheet.write_string
            if column == "reviewed":
                write, value = (
                    sheet.write_datetime,
                    datetime.fromisoformat(value).replace(tzinfo=None),
                )
            write(count, place, value, styles[row.get("review") == REJECTED][place])
            widths[place] = max(widths[place], min(len(str(value)) + 2, 60))
    for place, width in enumerate(widths):
        sheet.set_column(place, place, width)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, count, len(columns) - 1)


def write_workbook(path: Path, inspection: Inspection) -> None:
    entries, unit, settings = inspection.entries, inspection.frame.unit, inspection.record.settings
    totals = quantities(entries, inspection.grading.conditions, list(settings["elements"]))
    about = [("Survey", inspection.title), *settings["about"].items(), *quality(inspection)]
    about += [("Note", text) for text in notes(inspection)]
    with Workbook(path, {"constant_memory": True}) as book:
        _add_sheet(book, "Defects", DEFECT_COLUMNS, map(defect_row, entries), unit)
        _add_sheet(book, "Quantities", QUANTITY_COLUMNS, quantity_rows(totals), unit)
        _add_sheet(book, "Widths", WIDTH_COLUMNS, width_rows(entries), unit)
        if history := inspection.history:
            rows = (
                row_of(CHANGE_COLUMNS, change.cells(inspection.metres))
                for change in history.changes
            )
            _add_sheet(book, "Changes", CHANGE_COLUMNS, rows, unit)
        _add_sheet(
            book, "Survey", ("item", "value"), ({"item": k, "value": v} for k, v in about), unit
        )
