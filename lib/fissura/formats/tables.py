"""Tables that users type, and tables that they open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fissura.errors import InputError
from fissura.formats.faults import decoding, within_limit

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
POSITION_COLUMNS = ("photo", "x", "y", "z")
MAX_TABLE_MB = 50
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_lines(path: Path) -> list[str]:
    try:
        return within_limit(path, MAX_TABLE_MB).read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def number_in(cell: str, path: Path, line: int) -> float:
    if not NUMBER.fullmatch(cell):
        raise InputError(
            f"{path}, line {line}: '{cell[:40]}' is not a plain number. "
            "Write it without a unit or thousands separators."
        )
    return float(cell.replace(",", "."))


def choice_in(cell: str, choices: Sequence[str], path: Path, line: int) -> str:
    """In any letter case, and with or without an ending: 'Reject' and 'Cracks' will do."""
    word = "_".join(cell.lower().replace("-", " ").split())
    stem = word.removesuffix("s").removesuffix("y")
    found = [
        choice for choice in choices if choice == word or (stem[2:] and choice.startswith(stem))
    ]
    if len(found) != 1:
        raise InputError(f"{path}, line {line}: '{cell[:40]}' is none of {', '.join(choices)}.")
    return found[0]


def read_rows(path: Path, columns: Sequence[str]) -> list[tuple[int, list[str]]]:
    """Each row's line number and its cells under `columns`, below the line that names them."""
    lines = [f"{line}\n" for line in read_lines(path)]  # a quoted cell keeps its breaks
    with decoding(path, csv.Error):
        for delimiter in ",;\t|":
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            for row in reader:
                header = ["_".join(cell.strip("# \t").lower().split()) for cell in row]
                if set(columns) <= set(header):
                    return _cells(path, header, columns, [(reader.line_num, r) for r in reader])
    raise InputError(
        f"{path} has no line that names the columns. Begin it with {','.join(columns)}"
    )


def _cells(
    path: Path, header: list[str], columns: Sequence[str], rows: list[tuple[int, list[str]]]
) -> list[tuple[int, list[str]]]:
    if repeated := [name for name in columns if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]}. Remove one.")
    places = [header.index(name) for name in columns]
    filled = [(line, row) for line, row in rows if "".join(row).strip() and row[0][:1] != "#"]
    for line, row in filled:
        if len(row) <= max(places) or "".join(row[len(header) :]).strip():
            raise InputError(
                f"{path}, line {line}: {len(row)} cells, but {len(header)} columns. "
                "With decimal commas, separate the cells by semicolons."
            )
    return [(line, [row[place].strip() for place in places]) for line, row in filled]


def read_positions(path: Path) -> dict[str, list[float]]:
    positions: dict[str, list[float]] = {}
    for line, (photo, *cells) in read_rows(path, POSITION_COLUMNS):
        position = [number_in(cell, path, line) for cell in cells]
        if positions.setdefault(photo, position) != position:
            raise InputError(f"{path}, line {line}: a second position for {photo}. Remove one.")
    return positions


def as_path_cell(name: str) -> str:
    """A file's name, such that a spreadsheet does not take it for a formula."""
    return f"./{name}" if name.startswith(FORMULA_STARTS) else name


def as_text_cell(text: str | None) -> str | None:
    return f"'{text}" if text and text.startswith(FORMULA_STARTS) else text


def typed_text(cell: str) -> str:
    """What `as_text_cell` was given."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None and NaN become empty cells."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in rows:
            writer.writerow(None if isinstance(c, float) and math.isnan(c) else c for c in row)
