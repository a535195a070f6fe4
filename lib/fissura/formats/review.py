"""review.csv, as the report saves it and as spreadsheets leave it. It is only ever read."""

import re
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely
from dateutil import parser

from fissura.classes import CLASSES, CRACK, DEFECT_CLASSES
from fissura.decision import ACCEPTED, ADDED, RECLASSIFIED, VERDICTS, Anchor, Decision
from fissura.errors import InputError
from fissura.formats.tables import choice_in, number_in, read_rows, typed_text

DECIDED = ("decision", "new_class", "condition", "gauge_mm", "note")
COLUMNS = ("id", "found_as", *DECIDED, "reviewer", "date", "photo", "digest", "share", "shape")
DIGEST = "sha256:"  # so that no spreadsheet takes one for a number
DIGEST_DIGITS = 16
MAX_ID, MAX_VERTICES, MAX_GAUGE_MM = 2**31 - 1, 5000, 1000
SHAPE = re.compile(r"(MULTI)?(LINESTRING|POLYGON)\s*\([-\d\s.,()]+", re.IGNORECASE)
FROM_PAGE = "Save the file from report.html, and keep the columns from 'photo' on as they are."


def _date(cell: str, where: str) -> str:
    """Dots put the day first. With slashes, only a day above 12 tells."""
    orders = [False] if re.match(r"\d{4}", cell) else [True] if "." in cell[:3] else [True, False]
    short = bool(re.match(r"\d\d[/-]\d\d?[/-]\d\d\b", cell))
    try:
        readings = {
            parser.parse(
                cell,
                dayfirst=order,
                yearfirst=short and not order,
                default=datetime(year, year % 10, year % 10),
            )
            for order in orders
            for year in (2001, 2002)  # a part that is missing shows as a difference
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        fault = "can be read in more than one way" if readings else "is not a date"
        raise InputError(f"{where}: '{cell[:40]}' {fault}. Write it as 31 Dec 2025.")
    return readings.pop().isoformat(timespec="seconds").removesuffix("T00:00:00")


def _anchor(row: dict[str, str], kind: str, path: Path, line: int) -> Anchor:
    shape = shapely.from_wkt(row["shape"], "ignore") if SHAPE.fullmatch(row["shape"]) else None
    wanted = 1 if kind == CLASSES[CRACK] else 2
    if not row["photo"] or shape is None or shapely.get_dimensions(shape) != wanted:
        raise InputError(
            f"{path}, line {line}: the photo, or the {'line' if wanted == 1 else 'polygon'} that "
            f"places this {kind} in it, is missing or broken. {FROM_PAGE}"
        )
    vertices = shapely.get_coordinates(shape)
    if len(vertices) > MAX_VERTICES or not (np.abs(vertices) < 1e6).all() or not shape.length:
        raise InputError(
            f"{path}, line {line}: the shape is a point, has over {MAX_VERTICES} vertices, or lies "
            "far outside any photo. Draw it again."
        )
    share = number_in(row["share"], path, line) if row["share"] else 1.0
    digest = row["digest"].lower().removeprefix(DIGEST)
    return Anchor(typed_text(row["photo"]), digest, min(max(share, 0.01), 1), shape.wkt)


def _decision(row: dict[str, str], path: Path, line: int) -> Decision:
    def choice(column: str, choices: tuple[str, ...]) -> str | None:
        return choice_in(row[column], choices, path, line) if row[column] else None

    where, number = f"{path}, line {line}", number_in(row["id"], path, line)
    if not (number.is_integer() and 0 < number <= MAX_ID):
        raise InputError(f"{where}: the id {row['id']} is no whole number from 1. Mend it.")
    found_as, new_kind = choice("found_as", DEFECT_CLASSES), choice("new_class", DEFECT_CLASSES)
    verdict = choice("decision", VERDICTS)
    if not (kind := found_as or new_kind):
        raise InputError(f"{where}: it has no class. {FROM_PAGE}")
    if found_as and verdict == ADDED:
        raise InputError(f"{where}: an added defect was not found. Empty its 'found_as'.")
    if found_as and verdict == RECLASSIFIED and new_kind in (None, found_as):
        raise InputError(
            f"{where}: it is reclassified, but not to another class. Fill 'new_class'."
        )
    if verdict in (None, ACCEPTED, RECLASSIFIED):
        changed = RECLASSIFIED if new_kind not in (None, found_as) else verdict
        verdict = changed if found_as else ADDED
    if not (row["reviewer"] and row["date"]):
        raise InputError(
            f"{where}: it does not say who decided, and when. Fill 'reviewer' and 'date'."
        )
    gauge_mm = number_in(row["gauge_mm"], path, line) if row["gauge_mm"] else None
    if gauge_mm is not None and not 0 <= gauge_mm <= MAX_GAUGE_MM:
        raise InputError(f"{where}: a gauge cannot read {gauge_mm:g} mm. Mend it.")
    return Decision(
        int(number),
        found_as,
        verdict,
        _anchor(row, kind, path, line),
        typed_text(row["reviewer"]),
        _date(row["date"], where),
        new_kind,
        typed_text(row["condition"]) or None,
        gauge_mm,
        typed_text(row["note"]),
    )


def read_review(path: Path) -> list[Decision]:
    """The rows that decide something."""
    decisions: dict[int, Decision] = {}
    for line, cells in read_rows(path, COLUMNS):
        row = dict(zip(COLUMNS, cells, strict=True))
        if any(row[column] for column in DECIDED):
            decision = _decision(row, path, line)
            if decisions.setdefault(decision.id, decision) != decision:
                raise InputError(
                    f"{path}, line {line}: a second decision on defect {decision.id}. Keep one, or "
                    "give this one an id that is not in use."
                )
    return list(decisions.values())


def review_row(
    number: int, found_as: str | None, anchor: Anchor, decision: Decision | None
) -> dict[str, object]:
    """The cells that the report's page starts from."""
    row: dict[str, object] = dict.fromkeys(COLUMNS, "")
    row |= vars(anchor) | {"id": number, "found_as": found_as or ""}
    row["digest"] = anchor.digest and DIGEST + anchor.digest
    if decision:
        values = decision.verdict, decision.new_kind, decision.condition, decision.gauge_mm
        row |= {key: "" if v is None else v for key, v in zip(DECIDED, values, strict=False)}
        row |= {"note": decision.note, "reviewer": decision.reviewer, "date": decision.date}
    return row
