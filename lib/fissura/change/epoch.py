"""One of two surveys that are compared, in its own results' frame."""

import json
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.formats.cloud import read_seen
from fissura.formats.colmap import read_views
from fissura.formats.finished import read_listed
from fissura.formats.images import read_photo
from fissura.formats.photos import Album
from fissura.frame import METRES_PER_UNIT
from fissura.survey.anchors import in_photo
from fissura.voxels import voxel_keys

MAX_POINTS = 4_000_000
CUBE_PX, NEIGHBOURS = 8, 16
BORDER_PX = 12  # of a photo, where a crack's surroundings no longer show
OFF_SURFACE_PX = 80  # as deep as a spall that has formed, or been filled, in between


class Sights(NamedTuple):
    photo: NDArray  # that shows each place best; -1 if none does
    pixel: NDArray  # its ground pixel there, along the slant
    foot: NDArray  # the place, moved onto the surface
    normal: NDArray

    def only(self, rows: NDArray) -> "Sights":
        return Sights(*(column[rows] for column in self))


class Epoch:
    def __init__(self, results: Path, album: Album, sought: list[str]) -> None:
        frame = json.loads((results / "frame.json").read_bytes())
        self.album, self.sought, self.crs = album, sought, frame["coordinate_system"]
        self.metres = METRES_PER_UNIT[frame["unit"]] if frame["unit"] else None
        self.control_error = (frame["scale"]["rms_mm"] or 0) / 1000 / (self.metres or 1)
        self.views, self.defects = (
            read_views(results / "cameras"),
            read_listed(results, self.metres),
        )
        self.numbers = {view.name: number for number, view in enumerate(self.views)}
        self._centres = np.array([view.centre for view in self.views])
        self._focals = np.array([view.lens.focal_px for view in self.views])
        pieces = zip(*read_seen(results / "cloud.laz", MAX_POINTS), strict=True)
        points, photo = map(np.concatenate, pieces)
        pixels = np.linalg.norm(points - self._centres[photo], axis=1) / self._focals[photo]
        self.pixel = float(np.median(pixels[photo >= 0]))
        even = np.unique(voxel_keys(points - points[0], CUBE_PX * self.pixel), return_index=True)[1]
        self.points, self.photo = points[even], photo[even]
        self.grey: Callable[[int], NDArray] = lru_cache(6)(
            lambda n: self.album.grey(self.views[n].name)
        )
        self.colours: Callable[[int], NDArray] = lru_cache(4)(self._half_size)

    def _half_size(self, number: int) -> NDArray:
        view = self.views[number]
        return read_photo(
            self.album.folder / view.name, size=(view.lens.width // 2, view.lens.height // 2)
        )

    @cached_property
    def index(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    def shows(self, number: int, points: NDArray) -> NDArray:
        view = self.views[number]
        return in_photo(view, view.project(points), BORDER_PX)

    def sights(self, points: NDArray) -> Sights:
        near = self.index.query(points, np.arange(min(NEIGHBOURS, len(self.points))) + 1)[1]
        middle = self.points[near].mean(1)
        around, photo = self.points[near] - middle[:, None], self.photo[near[:, 0]]
        spread, axes = np.linalg.eigh(around.swapaxes(1, 2) @ around / near.shape[1])
        ways = self._centres[photo] - points
        cosine = (axes[..., 0] * unit(ways)).sum(1)
        normal = axes[..., 0] * np.where(cosine < 0, -1, 1)[:, None]
        height = ((points - middle) * normal).sum(1)
        foot = points - height[:, None] * normal
        pixel = np.linalg.norm(ways, axis=1) / self._focals[photo]
        # Beyond the surface's edge or over a hole, the nearest points all lie to one side.
        among = np.linalg.norm(foot - middle, axis=1) < 1.5 * np.sqrt(spread[:, 1].clip(0))
        seen = (
            among
            & (np.abs(height) < OFF_SURFACE_PX * pixel)
            & (self.photo[near[:, :4]] >= 0).all(1)
        )
        for number in np.unique(photo[seen]):
            own = np.flatnonzero(seen & (photo == number))
            seen[own] = self.shows(number, points[own])
        return Sights(
            np.where(seen, photo, -1), pixel / np.maximum(np.abs(cosine), 0.2), foot, normal
        )
