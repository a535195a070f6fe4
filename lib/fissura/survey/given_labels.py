"""Users' own label images, in place of a model."""

from pathlib import Path

from fissura.classes import BACKGROUND, CLASSES, IGNORE
from fissura.errors import InputError
from fissura.formats.folders import find_labels, label_name
from fissura.formats.images import read_labels, write_labels
from fissura.formats.photos import Album, Photo
from fissura.formats.probabilities import path_of, write_probabilities
from fissura.parallel import mapped
from fissura.probabilities import Probabilities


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
