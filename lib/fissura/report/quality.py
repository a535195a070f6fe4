"""What a survey's report says of how it was made."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from fissura.classes import DEFECT_CLASSES
from fissura.config import Survey
from fissura.grading import Limit
from fissura.report.cells import (
    Cell,
    Grid,
    kind_cell,
    percent,
)
from fissura.report.inspection import Inspection

PATHS = {"photos", "cameras", "surface", "labels", "probabilities", "truth", "review", "previous"}
PATHS |= {"mesh", "positions", "distances", "control_points", "condition"}


def coverage_grid(inspection: Inspection) -> Grid:
    shares = inspection.coverage.thinner_than
    head = ["A crack can show from a width, in mm, of", *(f"{mm:g}" for mm in shares)]
    return Grid.of(
        head,
        [["On this share of the surface", *map(percent, shares.values())]] if shares else [],
        0,
    )


def _limit_text(limit: Limit) -> str:
    size = f"{limit.size / 1e6:g} m²" if limit.measure == "area" else f"{limit.size:g} mm"
    when = f" if {limit.measure} {'≥' if limit.inclusive else '>'} {size}"
    return limit.condition + when * bool(limit.measure)


def limit_grid(inspection: Inspection) -> Grid:
    rows = []
    for table in inspection.grading.tables:
        for kind in DEFECT_CLASSES:
            texts = [_limit_text(limit) for limit in table.limits if limit.kind == kind]
            rows.append(
                [
                    table.name * (kind == DEFECT_CLASSES[0]),
                    kind_cell(kind),
                    "; ".join(texts) or "Not graded",
                ]
            )
    return Grid.of(["Table", "Class", "Suggested condition"], rows, 0, 1, 2)


def residual_grid(inspection: Inspection) -> Grid:
    rows = (
        [r.name, f"{r.error_mm:.2f}", "" if r.used else "left out"]
        for r in inspection.frame.residuals
    )
    return Grid.of(["Scale check", "Residual, mm", ""], rows, 0, 2)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Files go by their names alone, as a report is handed on."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in (None, [], "") and not (key == "gps" and not value):
            yield (
                prefix + key,
                PurePath(value).name
                if key in PATHS
                else str(value).lower()
                if isinstance(value, bool)
                else str(value),
            )


def setting_grid(inspection: Inspection) -> Grid:
    own = {
        k: v
        for k, v in inspection.record.settings.items()
        if k not in ("title", "about", "paper", "photos_per_job")
    }
    usual = dict(_flat(Survey(photos=".").model_dump(mode="json")))  # type: ignore[arg-type]
    rows = ([key, Cell(value, strong=usual.get(key) != value)] for key, value in _flat(own))
    return Grid.of(["Setting", "Value, in bold if not the default"], rows, 0, 1)


def quality(inspection: Inspection) -> list[tuple[str, str]]:
    orientation, frame, record = inspection.orientation, inspection.frame, inspection.record
    left = [
        *orientation.unregistered,
        *(n for g in orientation.split_off for n in g),
        *orientation.unreadable,
    ]
    pixels = inspection.coverage.pixel_mm
    rows = (
        ("Photos used", f"{len(orientation.used):,}"),
        ("Photos left out", f"{len(left):,}: {', '.join(left)}" if left else "none"),
        ("Taken", record.album.days),
        ("Mean reprojection error", orientation.error_px and f"{orientation.error_px:.2f} px"),
        (
            "Scale residual, RMS",
            frame.unit and frame.rms_mm is not None and f"{frame.rms_mm:.2f} mm",
        ),
        (
            "Ground pixel size",
            pixels
            and "{1:.2f} mm; {0:.2f} to {2:.2f} mm on nine tenths of the surface".format(*pixels),
        ),
        (
            "Coordinates",
            frame.grid_name
            or ("local, in " + frame.unit if frame.unit else "local, without a unit"),
        ),
        ("Model", record.model),
        ("Made by", f"Fissura {record.version}"),
    )
    return [(name, value) for name, value in rows if value and isinstance(value, str)]
