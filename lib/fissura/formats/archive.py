"""A finished survey, frozen in a folder of its own: results/, photos/ and archive.json."""

import json
import shutil
import stat
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fissura.errors import InputError
from fissura.formats.cloud import read_seen
from fissura.formats.colmap import read_views
from fissura.formats.faults import decoding
from fissura.formats.finished import Record, digest_of, read_listed, read_record, read_versioned
from fissura.formats.folders import files_in
from fissura.parallel import mapped

FORMAT, MANIFEST = 1, "archive.json"
REWRITTEN = ("work", "results", "logs", ".snakemake")


def _needed_photos(results: Path) -> list[str]:
    """Those that show some part of the surface best, or a defect."""
    views = read_views(results / "cameras")
    best = np.unique(np.concatenate([np.unique(n) for _, n in read_seen(results / "cloud.laz")]))
    names = {views[number].name for number in best if number >= 0}
    return sorted(names | {defect.photo for defect in read_listed(results, None)})


def _digests(folder: Path, names: list[str]) -> dict[str, str]:
    found = mapped(lambda name: digest_of(folder / name), names, "Checking files")
    return dict(zip(names, found, strict=True))


def _check_destination(destination: Path, record: Record) -> None:
    if destination.exists():
        raise InputError(
            f"{destination} already exists. An archive is never rewritten; name a new folder."
        )
    if outer := [
        folder for folder in destination.resolve().parents if (folder / MANIFEST).exists()
    ]:
        raise InputError(f"{destination} lies in the archive {outer[0]}. Choose another place.")
    for folder in (*map(Path, REWRITTEN), record.album.folder):
        if destination.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{destination} lies in {folder}, which the workflow uses. Choose another place."
            )


def write_archive(results: Path, destination: Path) -> None:
    """Whole or not at all."""
    record = read_record(results)
    _check_destination(destination, record)
    digests = {photo.name: photo.digest for photo in record.album.photos}
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".archiving", dir=destination.parent) as scratch:
        folder = Path(scratch, "archive")
        shutil.copytree(results, folder / "results")
        read_record(folder / "results")  # a run may have begun meanwhile
        review = record.settings["review"]
        if (
            review
            and digest_of(Path(shutil.copyfile(review, folder / "review.csv"))) != record.review
        ):
            raise InputError(f"{review} has changed since the run. Run snakemake again first.")
        for name in _needed_photos(results):
            photo, copy = record.album.folder / name, folder / "photos" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not photo.exists() or digest_of(Path(shutil.copyfile(photo, copy))) != digests[name]:
                raise InputError(
                    f"{photo} is gone or has changed since the run. Put it back, or rerun."
                )
        made = datetime.now().astimezone().isoformat(timespec="seconds")
        content = {"format": FORMAT, "archived": made, "files": _digests(folder, files_in(folder))}
        (folder / MANIFEST).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        for name in files_in(folder):
            (folder / name).chmod(stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH)
        folder.rename(destination)


def read_archive(folder: Path) -> tuple[Path, Record]:
    """The folder of its results, and their record, which names the archive's own photos."""
    with decoding(folder / MANIFEST):
        files = dict(read_versioned(folder / MANIFEST, FORMAT)["files"])
    present = _digests(folder, sorted(files.keys() & set(files_in(folder))))
    if changed := [name for name, digest in files.items() if present.get(name) != digest]:
        raise InputError(
            f"{folder / changed[0]} is gone or has changed since it was archived. Restore it."
        )
    record = read_record(folder / "results")
    return folder / "results", replace(
        record, album=replace(record.album, folder=folder / "photos")
    )


def read_earlier(folder: Path) -> tuple[Path, Record]:
    """An archive, or the results of another survey of this project."""
    return read_archive(folder) if (folder / MANIFEST).exists() else (folder, read_record(folder))
