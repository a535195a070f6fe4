"""Users' own label or probability images, in place of a model."""

from pathlib import Path

import numpy as np

from fissura.classes import BACKGROUND, CLASSES, DAMAGE, IGNORE
from fissura.errors import InputError
from fissura.formats.folders import find_class_images, find_labels, label_name
from fissura.formats.images import read_chances, read_labels, write_labels
from fissura.formats.photos import Album, Photo
from fissura.formats.probabilities import path_of, write_probabilities, write_sought
from fissura.parallel import mapped
from fissura.probabilities import CERTAIN, Probabilities
from fissura.segmentation.interface import FLOOR, by_class


def import_labels(album: Album, given: Path, probabilities: Path, labels: Path) -> None:
    def convert(pair: tuple[Photo, Path]) -> set[int]:
        photo, path = pair
        codes = read_labels(path, photo.size)
        write_probabilities(path_of(probabilities, photo.name), Probabilities.from_labels(codes))
        write_labels(labels / label_name(photo.name), codes)
        return {code for code in range(1, len(CLASSES)) if (codes == code).any()} | {
            int(codes.max())
        }

    pairs = zip(album.photos, find_labels(given, album.names), strict=True)
    if set().union(*mapped(convert, list(pairs), "Reading labels")) - {BACKGROUND} == {IGNORE}:
        raise InputError(
            f"The label images in {given} hold only 0 and {IGNORE}, and {IGNORE} means 'ignore'. "
            "Save damage as 1 for a crack, 2 for spalling and 3 for corrosion."
        )
    write_sought(probabilities, DAMAGE)


def import_probabilities(album: Album, given: Path, probabilities: Path, labels: Path) -> None:
    images = find_class_images(given, album.names)

    def convert(number: int) -> float:
        photo = album.photos[number]
        chances = np.stack([read_chances(paths[number], photo.size) for paths in images.values()])
        dense = (by_class(chances, list(images)) * CERTAIN + 0.5).astype(np.uint8)
        found = Probabilities.from_dense(dense, FLOOR)
        write_probabilities(path_of(probabilities, photo.name), found)
        write_labels(labels / label_name(photo.name), found.labels())
        return float(chances.max())

    if 0 < max(mapped(convert, range(len(album.photos)), "Reading probabilities")) < 1.5 / CERTAIN:
        raise InputError(
            f"The images in {given} are all but black. Scale them so that white is a probability "
            "of 1: 255 in 8 bits, or 65535 in 16."
        )
    write_sought(probabilities, images)
