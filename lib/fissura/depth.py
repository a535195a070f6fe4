"""Depth maps, as stereo hands them to fusion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View


@dataclass(frozen=True)
class Pinhole:
    """A camera without distortion. Its coordinates are array indices."""

    focal: float
    centre: tuple[float, float]
    shape: tuple[int, int]

    @property
    def matrix(self) -> NDArray:
        return np.array(
            [[self.focal, 0, self.centre[0]], [0, self.focal, self.centre[1]], [0, 0, 1]]
        )

    def halved(self) -> "Pinhole":
        """For every second row and column."""
        (x, y), (rows, columns) = self.centre, self.shape
        return Pinhole(self.focal / 2, (x / 2, y / 2), ((rows + 1) // 2, (columns + 1) // 2))

    def rays(self) -> NDArray:
        """(H, W, 3), with z = 1."""
        rows, columns = np.indices(self.shape, np.float32)
        x, y = (columns - self.centre[0]) / self.focal, (rows - self.centre[1]) / self.focal
        return np.dstack([x, y, np.ones_like(x)])


@dataclass(frozen=True, eq=False)
class DepthMap:
    view: View
    pinhole: Pinhole
    depth: NDArray  # along the camera's axis; 0 where unknown
    neighbours: list[int]  # the views that overlap this one, best first


def transfer(view: View, pinhole: Pinhole, other: View, other_pinhole: Pinhole) -> NDArray:
    """The 3 x 4 matrix from one view's (x, y, 1, 1 / depth) to the other's homogeneous pixel."""
    into = other_pinhole.matrix @ other.rotation
    turn = into @ view.rotation.T @ np.linalg.inv(pinhole.matrix)
    return np.c_[turn, into @ (view.centre - other.centre)].astype(np.float32)
