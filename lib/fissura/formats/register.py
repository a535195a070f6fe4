"""The register as rows, and as defects.csv, widths.csv, quantities.csv and OBJ files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from fissura.classes import DEFECT_CLASSES
from fissura.decision import REJECTED
from fissura.formats.polylines import write_polylines
from fissura.formats.tables import as_path_cell, as_text_cell, write_table
from fissura.register import Entry

Row = dict[str, Any]
DEFECT_COLUMNS = (
    *("id", "class", "confidence", "x", "y", "z", "length_m", "branches", "direction_deg"),
    *("mean_width_mm", "max_width_mm", "area_m2", "perimeter_m", "max_depth_mm", "volume_m3"),
    *("parts", "views", "best_photo", "condition", "review", "condition_range", "element"),
    *("max_width_sigma_mm", "diameter_m", "gauge_mm", "reviewer", "reviewed", "note"),
)
WIDTH_COLUMNS = ("id", "x", "y", "z", "width_mm", "width_sigma_mm", "photo")
QUANTITY_COLUMNS = (
    *("element", "class", "condition", "count", "length_m", "area_m2", "net_area_m2", "unmeasured"),
)
# Every column of numbers, by its decimals.
DECIMALS = {
    **dict.fromkeys(("id", "branches", "views", "count", "unmeasured"), 0),
    **dict.fromkeys(("direction_deg", "max_depth_mm"), 1),
    **dict.fromkeys(("confidence", "gauge_mm", "width_mm", "width_sigma_mm"), 3),
    **dict.fromkeys(("mean_width_mm", "max_width_mm", "max_width_sigma_mm"), 3),
    **dict.fromkeys(("width_change_mm", "width_limit_mm"), 3),
    **dict.fromkeys(("length_m", "perimeter_m", "diameter_m"), 4),
    **dict.fromkeys(("length_change_m", "length_limit_m"), 4),
    **dict.fromkeys("xyz", 5),
    **dict.fromkeys(("area_m2", "net_area_m2", "area_change_m2", "area_limit_m2"), 7),
    "volume_m3": 9,
}


def row_of(columns: Sequence[str], known: Mapping[str, Any]) -> Row:
    """Rounded as in the CSV files, so that every export gives the same numbers."""

    def rounded(name: str) -> object:
        if (value := known.get(name)) is None or name not in DECIMALS:
            return value or None
        return round(float(value), DECIMALS[name]) if DECIMALS[name] else int(value)

    return {name: rounded(name) for name in columns}


def defect_row(entry: Entry) -> Row:
    known = vars(entry) | dict(zip("xyz", entry.position, strict=True))
    known |= {"class": entry.kind, "parts": " ".join(map(str, entry.parts))}
    known["condition_range"] = " to ".join(entry.condition_range or ())
    if decision := entry.decision:
        known |= {key: getattr(decision, key) for key in ("gauge_mm", "reviewer", "note")}
        known["reviewed"] = decision.date
    return row_of(DEFECT_COLUMNS, known)


def width_rows(entries: list[Entry]) -> Iterator[Row]:
    for entry in (entry for entry in entries if entry.counts):
        for sample in entry.widths:
            known = vars(sample) | dict(zip("xyz", sample.position, strict=True))
            yield row_of(WIDTH_COLUMNS, known | {"id": entry.id, "width_sigma_mm": sample.sigma_mm})


def quantity_rows(quantities: Iterable[Any]) -> list[Row]:
    return [row_of(QUANTITY_COLUMNS, vars(each) | {"class": each.kind}) for each in quantities]


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    def cell(name: str, value: Any) -> str | None:
        if value is None:
            return None
        if name in DECIMALS:
            return f"{value:.{DECIMALS[name]}f}"
        return as_path_cell(value) if name.endswith("photo") else as_text_cell(value)

    write_table(path, columns, ([cell(name, row[name]) for name in columns] for row in rows))


def write_register(folder: Path, entries: list[Entry], quantities: Iterable[Any]) -> None:
    write_rows(folder / "defects.csv", DEFECT_COLUMNS, map(defect_row, entries))
    write_rows(folder / "widths.csv", WIDTH_COLUMNS, width_rows(entries))
    write_rows(folder / "quantities.csv", QUANTITY_COLUMNS, quantity_rows(quantities))
    for group in (*DEFECT_CLASSES, REJECTED):
        own = (e for e in entries if (e.kind if e.counts else REJECTED) == group)
        write_polylines(folder / f"{group}.obj", {str(entry.id): entry.polylines for entry in own})
