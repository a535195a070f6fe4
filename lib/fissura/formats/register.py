"""The register as defects.csv, widths.csv and an OBJ file per class."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import NDArray

from fissura.formats.polylines import write_polylines
from fissura.formats.tables import as_path_cell, write_table
from fissura.register import Entry

DEFECT_COLUMNS = (
    *("id", "class", "confidence", "x", "y", "z", "length_m", "branches", "direction_deg"),
    *("mean_width_mm", "max_width_mm", "area_m2", "perimeter_m", "max_depth_mm", "volume_m3"),
    *("parts", "views", "best_photo"),
)
WIDTH_COLUMNS = ("id", "x", "y", "z", "width_mm", "width_sigma_mm", "photo")
DECIMALS = {
    "confidence": 3,
    "length_m": 4,
    "perimeter_m": 4,
    "area_m2": 7,
    "volume_m3": 9,
    "direction_deg": 1,
    "max_depth_mm": 1,
    **dict.fromkeys(("width_mm", "width_sigma_mm", "mean_width_mm", "max_width_mm"), 3),
    **dict.fromkeys("xyz", 5),
}


def _row(columns: tuple[str, ...], position: NDArray, known: Mapping[str, object]) -> list[object]:
    values = {**known, **dict(zip("xyz", position, strict=True))}
    return [
        f"{value:.{DECIMALS[name]}f}" if name in DECIMALS and value is not None else value
        for name, value in ((name, values.get(name)) for name in columns)
    ]


def write_defects(path: Path, entries: list[Entry]) -> None:
    rows = []
    for entry in entries:
        text = {
            "class": entry.kind,
            "parts": " ".join(map(str, entry.parts)),
            "best_photo": as_path_cell(entry.best_photo),
        }
        rows.append(_row(DEFECT_COLUMNS, entry.position, vars(entry) | text))
    write_table(path, DEFECT_COLUMNS, rows)


def write_widths(path: Path, entries: list[Entry]) -> None:
    rows = (
        _row(
            WIDTH_COLUMNS,
            s.position,
            {
                "id": e.id,
                "width_mm": s.width_mm,
                "width_sigma_mm": s.sigma_mm,
                "photo": as_path_cell(s.photo),
            },
        )
        for e in entries
        for s in e.widths
    )
    write_table(path, WIDTH_COLUMNS, rows)


def write_lines(path: Path, entries: list[Entry], kind: str) -> None:
    write_polylines(
        path, {str(entry.id): entry.polylines for entry in entries if entry.kind == kind}
    )
