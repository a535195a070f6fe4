"""A folder of slices, in the order of their numbers."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from fissura.errors import InputError
from fissura.formats.folders import files_in

SLICE_SUFFIXES = (".tif", ".tiff", ".png", ".bmp")
FEW = 5  # a series with a deeper one so many times as long may be only screenshots
NUMBER = re.compile(r"\d+")


def find_slices(folder: Path) -> list[Path]:
    """The numbered series nearest the top. A stray picture, such as a preview, is left out."""
    series = defaultdict(list)
    for name in map(Path, files_in(folder)):
        if name.suffix.lower() in SLICE_SUFFIXES:
            series[name.parent, NUMBER.sub("#", name.stem.lower())].append(folder / name)
    found = [paths for paths in series.values() if len(paths) > 1]
    top = min(found, key=lambda paths: len(paths[0].parts), default=[])
    found = [p for p in found if len(p[0].parts) == len(top[0].parts) or len(p) > FEW * len(top)]
    if not found:
        raise InputError(
            f"{folder} holds no series of slices. Give the folder that holds them, as "
            f"{', '.join(SLICE_SUFFIXES)} files numbered in order, such as slice_001.tif."
        )
    if len(found) > 1:
        raise InputError(
            f"{folder} holds several series, such as {found[0][0]} and {found[1][0]}. "
            "Give a folder that holds only one."
        )
    fields = zip(*(map(int, NUMBER.findall(path.stem)) for path in found[0]), strict=True)
    numbers = next((field for field in fields if len(set(field)) > 1), [0] * len(found[0]))
    ordered = sorted(zip(numbers, found[0], strict=True))
    step = min(after - before for (before, _), (after, _) in pairwise(ordered))
    for (before, first), (after, second) in pairwise(ordered):
        if after == before:
            raise InputError(
                f"{first.name} and {second.name} in {folder} have the same number. Remove one."
            )
        if after - before > step > 0:
            raise InputError(
                f"{folder} lacks a slice between {first.name} and {second.name}. Restore it."
            )
    return [path for _, path in ordered]
