"""Precision, recall and F1 of a mask, within a tolerance in voxels."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import BLOCK, Box, Volume, boxes, flat_places, grown, read, trimmed, whole
from fissura.parallel import mapped

TOLERANCES = (0, 1, 2)
REACH = max(TOLERANCES)
_CUBE = np.argwhere(np.ones((2 * REACH + 1,) * 3)) - REACH
BALL = np.array(sorted((o for o in _CUBE if o @ o <= REACH**2), key=lambda o: o @ o))
DISTANCES = np.ceil(np.linalg.norm(BALL, axis=1)).astype(int)


@dataclass(frozen=True)
class Score:
    """A share of no voxels is NaN."""

    tolerance: int
    precision: float
    recall: float

    def f(self, beta: float = 1) -> float:
        """Recall counts `beta` times as much as precision."""
        if self.precision == 0 or self.recall == 0:
            return 0.0
        both = (1 + beta**2) * self.precision * self.recall
        return both / (beta**2 * self.precision + self.recall)

    def row(self) -> tuple[float, ...]:
        return self.tolerance, *(round(x, 5) for x in (self.precision, self.recall, self.f()))


@numba.njit(cache=True, nogil=True)
def _count_nearest(places: NDArray, other: NDArray, steps: NDArray, distances: NDArray) -> NDArray:
    """How many places have their nearest voxel of `other` at each distance; the last is 'none'."""
    counts = np.zeros(distances[-1] + 2, np.int64)
    for place in places:
        nearest = len(counts) - 1
        for k in range(len(steps)):
            if other[place + steps[k]]:
                nearest = distances[k]
                break
        counts[nearest] += 1
    return counts


def evaluate(mask: Volume, truth: Volume, block: int = BLOCK) -> list[Score]:
    """A true voxel is found, and a found one is true, if the other kind is within the tolerance."""

    def count(box: Box) -> list[NDArray]:
        # A mirrored voxel is never nearer than its original.
        found, true = (read(volume, grown(box, REACH)) != 0 for volume in (mask, truth))
        return [
            _count_nearest(
                flat_places(trimmed(own, REACH), REACH),
                other.ravel(),
                BALL @ own.strides,
                DISTANCES,
            )
            for own, other in ((found, true), (true, found))
        ]

    blocks = boxes(whole(mask.shape), (block,) * 3)
    within = np.sum(list(mapped(count, blocks, "Blocks")), axis=0).cumsum(1)
    with np.errstate(invalid="ignore"):
        shares = within / within[:, -1:]
    return [Score(tolerance, *shares[:, tolerance].tolist()) for tolerance in TOLERANCES]
