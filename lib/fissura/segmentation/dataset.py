"""Labelled photos, read so that each source teaches only what its labellers drew.

A pixel's target is the set of classes that it may be, as one bit per class.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.classes import BACKGROUND, CLASSES, CORROSION, CRACK, IGNORE, SPALLING
from fissura.errors import InputError
from fissura.formats.folders import find_labels, find_photos
from fissura.formats.images import read_labels, read_photo
from fissura.model_config import Model, Source

LIKELY = 1 << len(CLASSES)  # a further bit: unlabelled damage would be no surprise here
ANY_CLASS = 2 * LIKELY - 1
BESIDE_BAR_PX = 70
# Red to yellow and not grey, in OpenCV's HSV. Nothing else can be a rust stain.
RUST_HSV = (np.array([0, 45, 0]), np.array([28, 255, 255]))


@dataclass(frozen=True)
class Sample:
    """A picture, or a stack of crops."""

    pixels: NDArray  # (H, W, 3) RGB
    allowed: NDArray  # (H, W), bit c set where the pixel may be of class c


@dataclass(frozen=True)
class Pool:
    """The samples of one source."""

    name: str
    source: Source
    samples: list[Sample]


def allowed_classes(pixels: NDArray, labels: NDArray, source: Source) -> NDArray:
    """Background may hide any class that the source leaves unlabelled."""
    allowed = np.where(labels == IGNORE, ANY_CLASS, 1 << (labels & 3)).astype(np.uint8)
    for code in (CRACK, SPALLING, CORROSION):
        name = CLASSES[code]
        if name in source.classes or (
            name in source.classes_where_drawn and (labels == code).any()
        ):
            continue
        hidden = labels == BACKGROUND
        if code == CORROSION:
            rusty = cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), *RUST_HSV) > 0
            hidden = rusty & (hidden | ((labels == SPALLING) & ~(labels == CORROSION).any()))
        allowed[hidden] |= 1 << code
        if code == SPALLING:  # a bare bar lies in a spall, whether or not that was drawn
            gap = cv2.distanceTransform((labels != CORROSION).astype(np.uint8), cv2.DIST_L2, 3)
            allowed[hidden & (gap < BESIDE_BAR_PX)] |= LIKELY
    return allowed


def plain_labels(allowed: NDArray) -> NDArray:
    """For a loss that knows one class per pixel: the drawn one, unless more is likely there."""
    first = [(bits & -bits).bit_length() - 1 for bits in range(1, LIKELY)]
    return np.array([IGNORE, *first, *[IGNORE] * LIKELY], np.uint8)[allowed]


def is_held_out(photo: str, source: Source, share: float) -> bool:
    """Decided by the name alone, so that adding photos moves none across the split."""
    stem = Path(photo).stem
    if source.held_out:
        return bool(source.held_out.match(stem))
    group = source.group.match(stem)
    return zlib.crc32((group[0] if group else stem).encode()) / 2**32 < share


def source_folders(data: Path, model: Model) -> dict[str, Path]:
    folders = (
        [data] if (data / "images").is_dir() else sorted(p.parent for p in data.glob("*/images"))
    )
    if not folders:
        raise InputError(f"{data} has no images/ and masks/, nor folders that do. Add them.")
    found = {folder.name: folder for folder in folders}
    if unknown := sorted(set(model.sources) - set(found)):
        raise InputError(
            f"{data} has no source named {', '.join(unknown)}; it has {', '.join(found)}. "
            "Mend 'sources'."
        )
    return found


def read_pools(data: Path, model: Model, held_out: bool) -> list[Pool]:
    """The training photos of each source, or else those held out."""
    pools = []
    for name, folder in source_folders(data, model).items():
        source = model.sources.get(name, Source())
        photos = find_photos(folder / "images")
        samples = []
        for photo, mask in zip(photos, find_labels(folder / "masks", photos), strict=True):
            if is_held_out(photo, source, model.held_out_share) == held_out:
                pixels = read_photo(folder / "images" / photo)
                labels = read_labels(mask, (pixels.shape[1], pixels.shape[0]))
                samples.append(Sample(pixels, allowed_classes(pixels, labels, source)))
        if samples:
            pools.append(Pool(name, source, samples))
    return pools
