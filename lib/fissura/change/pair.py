"""Two surveys side by side, seen from either."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fissura.change.alignment import Alignment
from fissura.change.epoch import Epoch, Sights
from fissura.change.tiles import shifts
from fissura.formats.finished import Listed
from fissura.frame import Similarity

Move = Callable[[NDArray], NDArray]
AS_GOOD = 1.4  # a ground pixel may be so much coarser, and still show the same


@dataclass(frozen=True, eq=False)
class Pair:
    """Places and lengths are in the frame of `own`."""

    own: Epoch
    other: Epoch
    there: Move
    here: Move
    fit: Similarity  # from the other's frame
    error: float

    @classmethod
    def both_ways(cls, earlier: Epoch, later: Epoch, fit: Alignment) -> tuple["Pair", "Pair"]:
        """From the later survey, and from the earlier."""
        scale = fit.similarity.scale
        return (
            cls(later, earlier, fit.back, fit.forward, fit.similarity, fit.error),
            cls(earlier, later, fit.forward, fit.back, fit.similarity.inverse, fit.error / scale),
        )

    @property
    def scale(self) -> float:
        return self.fit.scale

    @cached_property
    def others(self) -> list[Listed]:
        return [
            replace(
                defect,
                polylines=list(map(self.here, defect.polylines)),
                area=defect.area and defect.area * self.scale**2,
                widths=np.c_[self.here(defect.widths[:, :3]), defect.widths[:, 3] * self.scale],
            )
            for defect in self.other.defects
        ]

    def sights(self, points: NDArray, size: float) -> tuple[Sights, Sights, NDArray]:
        """From each survey, and whether the other could show something of this size there."""
        own, other = self.own.sights(points), self.other.sights(self.there(points))
        other = other._replace(pixel=other.pixel * self.scale)
        sharp = other.pixel < np.maximum(AS_GOOD * own.pixel, size)
        return own, other, (other.photo >= 0) & sharp

    def tied(self, points: NDArray) -> NDArray:
        """Whether both surveys show the same texture there, and not blur, glare or a cover."""
        own, other = self.own.sights(points), self.other.sights(self.there(points))
        both = (own.photo >= 0) & (other.photo >= 0)
        both[both] = np.isfinite(
            shifts(self.other, self.own, other.only(both), own.only(both), self.fit)[:, 0]
        )
        return both

    def unseen_share(self, others: list[Listed]) -> float:
        """Of some defects of the other survey, by this one."""
        vertices = np.concatenate([line for each in others for line in each.polylines])
        return float(np.mean(self.own.sights(vertices[:: len(vertices) // 200 + 1]).photo < 0))

    def pixel_at(self, points: NDArray) -> float:
        """The coarser survey's ground pixel."""
        own, other, _ = self.sights(points[:: len(points) // 50 + 1], 0)
        pixels = np.where(other.photo >= 0, np.maximum(own.pixel, other.pixel), own.pixel)
        return float(np.median(pixels))
