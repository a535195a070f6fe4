"""Users' own label images, in place of a model."""

from pathlib import Path

from fissura.formats.folders import find_labels, label_name
from fissura.formats.images import read_labels, write_labels
from fissura.formats.photos import Album, Photo
from fissura.formats.probabilities import path_of, write_probabilities
from fissura.parallel import for_each
from fissura.probabilities import Probabilities


def import_labels(album: Album, given: Path, probabilities: Path, labels: Path) -> None:
    def convert(pair: tuple[Photo, Path]) -> None:
        photo, path = pair
        codes = read_labels(path, photo.size)
        write_probabilities(path_of(probabilities, photo.name), Probabilities.from_labels(codes))
        write_labels(labels / label_name(photo.name), codes)

    pairs = zip(album.photos, find_labels(given, album.names), strict=True)
    for_each(convert, list(pairs), "Reading labels")
