"""A survey's photos, known by their headers and content."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray
from PIL.ExifTags import IFD, Base

from fissura.formats.folders import find_photos
from fissura.formats.images import opened, read_photo
from fissura.parallel import mapped


@dataclass(frozen=True)
class Photo:
    name: str
    size: tuple[int, int]  # width and height, as stored
    camera: str  # equal for photos that share a calibration
    digest: str
    orientation: int  # as EXIF numbers it; it tells which way was up


@dataclass(frozen=True)
class Album:
    folder: Path
    photos: list[Photo]

    def grey(self, name: str) -> NDArray:
        return read_photo(self.folder / name, grey=True)

    @property
    def names(self) -> list[str]:
        return [photo.name for photo in self.photos]


def _describe(folder: Path, name: str) -> Photo:
    with opened(folder / name) as image:
        size, tags = image.size, image.getexif()
        detail = tags.get_ifd(IFD.Exif)
    camera = [size, tags.get(Base.Make), tags.get(Base.Model)]
    camera += [detail.get(tag) for tag in (Base.FocalLength, Base.FocalLengthIn35mmFilm)]
    with (folder / name).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Photo(name, size, repr(camera), digest, tags.get(Base.Orientation, 1))


def read_album(folder: Path) -> Album:
    names = find_photos(folder)
    return Album(
        folder, list(mapped(lambda name: _describe(folder, name), names, "Reading photos"))
    )
