"""Tables of conditions: the shipped ones, and users' own."""

import re
from itertools import combinations
from pathlib import Path

from fissura.classes import DEFECT_CLASSES
from fissura.errors import InputError
from fissura.formats.tables import choice_in, number_in, read_rows
from fissura.grading import MEASURES, Limit, Table
from fissura.workflow import ROOT

SHIPPED = ROOT / "config" / "conditions"
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "ft": 304.8}
WHEN = re.compile(r"(\w+)\s*(>=?|≥)\s*([\d.,]+)\s*([a-z]+)\^?([2²]?)")
MAX_LIMITS = 500
BY_ENGINEER, ANY = "engineer", "any"


def table_path(name: str) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.csv")}
    return shipped.get(name.lower()) or Path(name).expanduser()


def _threshold(when: str, path: Path, line: int) -> tuple[str, float, bool]:
    parts = WHEN.fullmatch(when.lower())
    measure, sign, number, unit, squared = parts.groups() if parts else ("",) * 5
    if unit not in MM_PER_UNIT or MEASURES.get(measure) != 1 + bool(squared):
        raise InputError(
            f"{path}, line {line}: '{when[:40]}' is no limit. Write it as 'width > 0.3 mm' or "
            f"'area >= 0.1 m2', for {', '.join(MEASURES)}, in {', '.join(MM_PER_UNIT)}."
        )
    size = number_in(number, path, line) * MM_PER_UNIT[unit] ** MEASURES[measure]
    return measure, round(size, 9), sign != ">"


def read_conditions(name: str) -> Table:
    """`name` is that of a shipped table, or a path."""
    conditions: dict[str, str] = {}
    path, limits = table_path(name), []
    for line, (kind, condition, when) in read_rows(path, ("class", "condition", "when")):
        kind = choice_in(kind, (*DEFECT_CLASSES, ANY), path, line)
        if not condition:
            raise InputError(f"{path}, line {line}: the condition is empty. Name it.")
        condition = conditions.setdefault(condition.lower(), condition)
        if when.lower() != BY_ENGINEER:
            threshold = _threshold(when, path, line) if when else ()
            for each in DEFECT_CLASSES if kind == ANY else (kind,):
                limits.append(Limit(each, condition, *threshold))
    if not 0 < len(limits) <= MAX_LIMITS:
        raise InputError(
            f"{path} has {len(limits)} limits, and needs 1 to {MAX_LIMITS}. Copy one of the tables "
            f"in {SHIPPED}, and edit it."
        )
    table = Table(path.stem, tuple(conditions.values()), tuple(limits))
    _check_order(path, table)
    return table


def _check_order(path: Path, table: Table) -> None:
    """In a table that lists the worst first, every defect would get the best condition."""
    ranked = sorted(table.limits, key=lambda limit: table.conditions.index(limit.condition))
    for better, worse in combinations(ranked, 2):
        alike = better.kind == worse.kind and worse.measure in (None, better.measure)
        if alike and better.condition != worse.condition and worse.size < better.size:
            raise InputError(
                f"{path}: for {worse.kind}, '{worse.condition}' has a lower limit than "
                f"'{better.condition}' above it. List the conditions from the best to the worst."
            )
