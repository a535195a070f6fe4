"""A finished survey, read back from its results; and survey.json, which says how it was made."""

import csv
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fissura import __version__
from fissura.classes import DEFECT_CLASSES
from fissura.decision import REJECTED
from fissura.errors import InputError
from fissura.formats.faults import decoding
from fissura.formats.folders import files_in
from fissura.formats.photos import Album, Photo
from fissura.formats.polylines import read_polylines

FORMAT, RECORD = 1, "survey.json"
LINE_FILES = tuple(f"{group}.obj" for group in (*DEFECT_CLASSES, REJECTED))
SIGNED = ("defects.csv", "widths.csv", "quantities.csv", *LINE_FILES)
SIGNED += ("cloud.laz", "frame.json", "cameras", "report.html")


@dataclass(frozen=True)
class Record:
    name: str
    model: str  # its name and the digest of its weights, or what stood in for it
    sought: list[str]
    settings: dict[str, Any]
    album: Album
    review: str | None = None  # the digest of the file that was applied
    version: str = __version__


@dataclass(frozen=True, eq=False)
class Listed:
    """A defect that counts, in the results' frame and unit."""

    id: int
    kind: str
    polylines: list[NDArray]
    photo: str
    area: float | None
    widths: NDArray  # (n, 4): the place and the width of each sample that has one
    parts: tuple[int, ...] = ()


def digest_of(path: Path) -> str:
    """SHA-256, of a file or of the digests of a folder's."""
    if path.is_dir():
        return hashlib.sha256(
            "".join(digest_of(path / n) for n in files_in(path)).encode()
        ).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def described_model(name: str, weights: Path | None) -> str:
    return f"{name} ({digest_of(weights)[:12]})" if weights else "the survey's own labels"


def write_record(path: Path, record: Record) -> None:
    """Last of all, with the digests of the results beside it."""
    signed = [*SIGNED, *["changes.csv"] * bool(record.settings["previous"])]
    kept = ("name", "size", "digest", "orientation", "day")
    content = {
        "format": FORMAT,
        **{key: value for key, value in vars(record).items() if key != "album"},
        "photo_folder": str(record.album.folder),
        "photos": [{key: asdict(photo)[key] for key in kept} for photo in record.album.photos],
        "files": {name: digest_of(path.with_name(name)) for name in signed},
    }
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    with decoding(path):
        content = json.loads(path.read_bytes())
        if content["format"] > newest:
            raise InputError(f"{path} is from a later version of Fissura. Upgrade to read it.")
    return content


def read_record(results: Path) -> Record:
    """Only if the results are still those that it describes."""
    if not (path := results / RECORD).exists():
        raise InputError(f"{results} holds no finished survey. Run snakemake to its end first.")
    content = read_versioned(path, FORMAT)
    with decoding(path):
        for name, digest in content["files"].items():
            if not (results / name).exists() or digest_of(results / name) != digest:
                raise InputError(
                    f"{results / name} is not the file that the report was made from. Delete it, "
                    "and run snakemake to its end."
                )
        photos = [Photo(**p | {"size": tuple(p["size"]), "camera": ""}) for p in content["photos"]]
        album = Album(Path(content["photo_folder"]), photos)
        known = {
            key: content[key]
            for key in ("name", "model", "sought", "settings", "review", "version")
        }
        return Record(**known, album=album)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_listed(results: Path, metres: float | None) -> list[Listed]:
    """`metres` is the length of the results' unit."""
    rows = [row for row in _rows(results / "defects.csv") if row["review"] != REJECTED]
    widths: dict[str, list[list[float]]] = {}
    for row in _rows(results / "widths.csv"):
        if row["width_mm"] and metres:
            sample = [*(float(row[axis]) for axis in "xyz"), float(row["width_mm"]) / 1000 / metres]
            widths.setdefault(row["id"], []).append(sample)
    lines = {kind: iter(read_polylines(results / f"{kind}.obj")) for kind in DEFECT_CLASSES}
    return [
        Listed(
            int(row["id"]),
            row["class"],
            next(lines[row["class"]]),
            row["best_photo"].removeprefix("./"),
            float(row["area_m2"]) / metres**2 if row["area_m2"] and metres else None,
            np.reshape(widths.get(row["id"], []), (-1, 4)),
            tuple(map(int, row["parts"].split())),
        )
        for row in rows
    ]
