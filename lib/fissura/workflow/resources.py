"""How large a survey is, from its files alone, for the memory and the time that jobs ask for."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fissura.config import Survey
from fissura.formats.folders import find_photos

EXAMPLE_PHOTOS, USUAL_MEGAPIXELS = 16, 50
# Millions of points: what stereo gives for a photo and at the most, and what damage adds for a MP.
STEREO_POINTS, MOST_STEREO_POINTS, DAMAGE_POINTS = 0.15, 7, 0.002
BYTES_PER_POINT = 12  # the least that a file other than LAZ takes


@cache
def photos_in(folder: Path) -> list[str]:
    return find_photos(folder)


def _megapixels(paths: list[Path]) -> float:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
    try:
        with Image.open(max(paths, key=lambda path: path.stat().st_size)) as image:
            return image.width * image.height / 1e6
    except OSError:  # HEIC, or a fault that the first job will name
        return USUAL_MEGAPIXELS


def _points(surface: Path) -> float:
    if surface.suffix.lower() == ".laz":
        with surface.open("rb") as file:
            header = file.read(255)  # the count of version 1.4 stands apart from the older one
        if len(header) == 255 and header.startswith(b"LASF"):
            return (
                int.from_bytes(header[247:] if header[25] >= 4 else header[107:111], "little") / 1e6
            )
    return surface.stat().st_size / BYTES_PER_POINT / 1e6


@dataclass(frozen=True)
class Load:
    photos: int
    megapixels: float  # of the largest
    points: float  # of the surface, in millions
    parts: int  # the jobs that each heavy stage is spread over

    @property
    def labelled(self) -> float:
        return self.points + DAMAGE_POINTS * self.photos * self.megapixels

    @classmethod
    def of(cls, survey: Survey) -> "Load":
        if survey.photos:
            names = photos_in(survey.photos)
            count, size = len(names), _megapixels([survey.photos / name for name in names])
        else:
            assert survey.example
            count, size = EXAMPLE_PHOTOS, 0.75e-6 * survey.example.photo_width_px**2
        own = (
            _points(survey.surface)
            if survey.surface
            else min(STEREO_POINTS * count, MOST_STEREO_POINTS)
        )
        return cls(
            count,
            size,
            own,
            math.ceil(count / survey.photos_per_job),
        )
