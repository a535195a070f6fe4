"""Bringing an earlier survey into a later one's frame, to about a pixel.

Shapes alone would slide along a flat wall, so the surfaces are tied by the texture on them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.change.epoch import Epoch, Sights
from fissura.change.keypoints import rough_fit
from fissura.change.tiles import shifts
from fissura.errors import InputError
from fissura.frame import Similarity
from fissura.polylines import resampled
from fissura.voxels import voxel_keys

SPACING_PX, MIN_TILES, MAX_TILES = 150, 300, 20_000
# Two piers may share their markers and tie holes, but not a fifth of their surface.
MIN_TIED_SHARE, MIN_TIES = 0.2, 10
ROUNDS, SETTLED_PX, NEIGHBOURS = 5, 2, 5
MAX_BLIND_ERROR_PX = 6
COORDINATES, PHOTOS, BLIND = (
    "shared coordinates, refined on the surfaces",
    "matching photos, refined on the surfaces",
    "shared coordinates alone",
)


@dataclass(frozen=True, eq=False)
class Alignment:
    """A similarity, and the local shifts that take up the two reconstructions' drift."""

    similarity: Similarity
    method: str
    places: NDArray = field(default_factory=lambda: np.empty((0, 3)))  # in the later frame
    shifts: NDArray = field(default_factory=lambda: np.empty((0, 3)))
    error: float = np.inf  # RMS, of each tie against its neighbours alone
    tied_share: float = 0.0

    @cached_property
    def _index(self) -> KDTree:
        return KDTree(self.places)

    def _shift(self, points: NDArray, first: int = 1) -> NDArray:
        if len(self.places) < first + NEIGHBOURS:
            return np.zeros_like(points)
        near = self._index.query(points, np.arange(first, first + NEIGHBOURS))[1]
        return np.median(self.shifts[near], axis=-2)

    def forward(self, points: NDArray) -> NDArray:
        moved = self.similarity(points)
        return moved + self._shift(moved)

    def back(self, points: NDArray) -> NDArray:
        return self.similarity.inverse(points - self._shift(points))

    @property
    def misfits(self) -> NDArray:
        return np.linalg.norm(self.shifts - self._shift(self.places, 2), axis=1)


def _places(later: Epoch) -> NDArray:
    """Spread over the surface, and closer along the defects."""
    seen, spacing = later.points[later.photo >= 0], SPACING_PX * later.pixel
    for _ in range(5):
        even = np.unique(voxel_keys(seen - seen[0], spacing), return_index=True)[1]
        spacing /= 1.4
        if len(even) >= MIN_TILES:
            break
    along = [resampled(defect.polylines, SPACING_PX * later.pixel) for defect in later.defects]
    places = np.concatenate([seen[even], *along])
    return places[np.random.default_rng(0).permutation(len(places))[:MAX_TILES]]


def _common(
    earlier: Epoch, later: Epoch, places: NDArray, guess: Alignment
) -> tuple[Sights, Sights]:
    new = later.sights(places)
    old = earlier.sights(guess.back(new.foot))
    facing = (old.normal @ guess.similarity.rotation.T * new.normal).sum(1) > 0.7
    both = (old.photo >= 0) & (new.photo >= 0) & facing
    return old.only(both), new.only(both)


def _tied(earlier: Epoch, later: Epoch, places: NDArray, guess: Alignment) -> Alignment | None:
    old, new = _common(earlier, later, places, guess)
    if len(new.foot) < MIN_TIES:
        return None
    offsets = shifts(earlier, later, old, new, guess.similarity)
    if (found := np.isfinite(offsets[:, 0])).sum() < MIN_TIES:
        return None
    source, target = old.foot[found], (new.foot + offsets)[found]
    for _ in range(2):
        fit = Similarity.fit(source, target)
        tied = Alignment(fit, guess.method, fit(source), target - fit(source))
        misfits = tied.misfits
        kept = misfits < max(4 * np.median(misfits), later.pixel)
        source, target = source[kept], target[kept]
    error = float(np.sqrt(np.mean(misfits[kept] ** 2)))
    return replace(tied, error=error, tied_share=len(source) / len(offsets))


def _refined(earlier: Epoch, later: Epoch, places: NDArray, guess: Alignment) -> Alignment | None:
    for _ in range(ROUNDS):
        if not (tied := _tied(earlier, later, places, guess)):
            return None
        moves = np.linalg.norm(tied.forward(guess.back(places)) - places, axis=1)
        guess = tied
        if np.quantile(moves, 0.95) < SETTLED_PX * later.pixel:
            break
    sharp = guess.error < MAX_BLIND_ERROR_PX * max(
        later.pixel, earlier.pixel * guess.similarity.scale
    )
    return guess if sharp and guess.tied_share >= MIN_TIED_SHARE else None


def _by_coordinates(earlier: Epoch, later: Epoch) -> Similarity | None:
    if not (earlier.metres and later.metres):
        return None
    if not (earlier.crs and later.crs) or earlier.crs == later.crs:
        return Similarity(earlier.metres / later.metres)
    from pyproj import CRS

    from fissura.site import reprojected

    some = earlier.points[:: len(earlier.points) // 1000 + 1]
    return Similarity.fit(some, reprojected(some, CRS(earlier.crs), CRS(later.crs)))


def _guesses(earlier: Epoch, later: Epoch) -> Iterator[Alignment]:
    if shared := _by_coordinates(earlier, later):
        yield Alignment(shared, COORDINATES)
    if rough := rough_fit(earlier, later):
        yield Alignment(rough, PHOTOS)


def _blind(earlier: Epoch, later: Epoch, places: NDArray) -> Alignment | None:
    """For a surface that has been coated since: one grid, good control, and shapes that agree."""
    if not (earlier.crs and later.crs and (shared := _by_coordinates(earlier, later))):
        return None
    old, new = _common(earlier, later, places, guess := Alignment(shared, BLIND))
    if len(new.foot) < MIN_TIES or not (earlier.control_error and later.control_error):
        return None
    gap = 1.5 * np.median(np.linalg.norm(shared(old.foot) - new.foot, axis=1))
    error = float(np.linalg.norm([gap, shared.scale * earlier.control_error, later.control_error]))
    return replace(guess, error=error) if error < MAX_BLIND_ERROR_PX * later.pixel else None


def aligned(earlier: Epoch, later: Epoch, name: object) -> Alignment:
    """`name` is the earlier survey's."""
    places = _places(later)
    tried = (_refined(earlier, later, places, guess) for guess in _guesses(earlier, later))
    if found := next(filter(None, tried), None) or _blind(earlier, later, places):
        return found
    raise InputError(
        f"{name} does not show the same place: its surface and this survey's have too little "
        "texture in common. Set 'previous' to a survey of this structure, or remove it."
    )
