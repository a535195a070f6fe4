"""A survey's photos, known by their headers and content."""

import hashlib
import logging
import math
import re
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray
from PIL.ExifTags import GPS, IFD, Base

from fissura.errors import InputError
from fissura.formats.folders import find_photos
from fissura.formats.images import UnreadableImageError, opened, read_photo
from fissura.parallel import mapped

MAX_UNREADABLE_SHARE = 0.1
RTK_FIX_M = 0.02


@dataclass(frozen=True)
class Photo:
    name: str
    size: tuple[int, int]  # width and height, as stored
    camera: str  # equal for photos that share a calibration
    digest: str
    orientation: int  # as EXIF numbers it; it tells which way was up
    gps: tuple[float, float, float] | None = None  # longitude, latitude and height
    gps_sigma_m: float = math.inf  # as the receiver states it
    day: str | None = None  # that it was taken on, as ISO 8601


@dataclass(frozen=True)
class Album:
    folder: Path
    photos: list[Photo]
    unreadable: tuple[str, ...] = ()

    def grey(self, name: str) -> NDArray:
        return read_photo(self.folder / name, grey=True)

    @property
    def days(self) -> str:
        """That the photos were taken on, from the first to the last."""
        days = sorted({photo.day for photo in self.photos if photo.day})
        return " to ".join(dict.fromkeys(days[:1] + days[-1:]))

    @property
    def names(self) -> list[str]:
        return [photo.name for photo in self.photos]


def _position(tags: dict) -> tuple[float, float, float] | None:
    """A camera without a fix writes zeros, or nothing."""

    def degrees(value: int, side: int) -> float:
        total = sum(float(part) / 60**n for n, part in enumerate(tags[value]))
        return -total if str(tags.get(side)).upper().startswith(("S", "W")) else total

    try:
        east, north = (
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef),
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef),
        )
        height = float(tags[GPS.GPSAltitude]) * (
            -1 if tags.get(GPS.GPSAltitudeRef) in (1, b"\1") else 1
        )
    except (KeyError, TypeError, ValueError):
        return None
    sound = (east or north) and abs(east) <= 180 and abs(north) <= 90 and math.isfinite(height)
    return (east, north, height) if sound else None


def _accuracy(tags: dict, xmp: bytes) -> float:
    if re.search(rb"RtkFlag\W{1,3}50", xmp):  # DJI's mark of a fixed solution
        return RTK_FIX_M
    return float(tags.get(GPS.GPSHPositioningError) or math.inf)


def _describe(folder: Path, name: str) -> Photo | UnreadableImageError:
    try:
        with opened(folder / name) as image:
            size, tags = image.size, image.getexif()
            detail, gps = tags.get_ifd(IFD.Exif), _position(tags.get_ifd(IFD.GPSInfo))
            sigma_m = _accuracy(tags.get_ifd(IFD.GPSInfo), image.info.get("xmp") or b"")
            image.draft("L", (1, 1))
            image.load()  # a copy that broke off has a sound header
    except UnreadableImageError as error:
        return error
    camera = [size, tags.get(Base.Make), tags.get(Base.Model)]
    camera += [detail.get(tag) for tag in (Base.FocalLength, Base.FocalLengthIn35mmFilm)]
    with (folder / name).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    taken = re.match(r"([12]\d{3}):(\d\d):(\d\d)", str(detail.get(Base.DateTimeOriginal)))
    day = "-".join(taken.groups()) if taken else None
    return Photo(name, size, repr(camera), digest, tags.get(Base.Orientation, 1), gps, sigma_m, day)


def read_album(folder: Path) -> Album:
    """A few unreadable photos are left out. More are a sign of a bad copy."""
    names = find_photos(folder)
    found = list(mapped(lambda name: _describe(folder, name), names, "Reading photos"))
    faults = {name: f for name, f in zip(names, found, strict=True) if not isinstance(f, Photo)}
    if len(faults) > max(MAX_UNREADABLE_SHARE * len(names), len(names) > 2):
        raise InputError(
            f"{len(faults)} of {len(names)} photos are unreadable. {faults[min(faults)]}"
        )
    for fault in faults.values():
        logging.getLogger(__name__).warning("Left out: %s", fault)
    return Album(folder, [photo for photo in found if isinstance(photo, Photo)], tuple(faults))
