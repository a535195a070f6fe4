"""Structures whose surface unrolls: a cross-section, drawn out along an axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

# Each turn: its place and its length as shares of the unrolled width, and its angle (convex: > 0).
EDGE = 0.004
TURNS = {
    "wall": [(0.5, EDGE, 0)],
    "corner": [(0.5, EDGE, 90)],
    "column": [(0.5, 1.0, 200)],
    "soffit": [(0.5, EDGE, 90)],
    "niche": [(0.23, EDGE, 90), (0.34, EDGE, -90), (0.66, EDGE, -90), (0.77, EDGE, 90)],
}
# A beam lies along x, with its underside first and then its side.
LYING = np.array([[0, 0, -1.0], [-1, 0, 0], [0, 1, 0]])
STEPS = 4400


@dataclass(frozen=True)
class Shape:
    """Places on it are (along, down) in metres, from the top left of the unrolled surface."""

    name: str
    width: float

    @cached_property
    def _along(self) -> NDArray:
        return np.linspace(0, self.width, STEPS + 1)

    @cached_property
    def _heading(self) -> NDArray:
        share = self._along / self.width
        at, span, degrees = np.transpose(TURNS[self.name])
        return np.clip((share[:, None] - at) / span + 0.5, 0, 1) @ np.radians(degrees)

    @cached_property
    def section(self) -> NDArray:
        """The undamaged cross-section (n, 2), before a soffit is laid on its side."""
        steps = np.c_[np.cos(self._heading), np.sin(self._heading)] * self.width / STEPS
        return np.cumsum(steps, 0)

    @property
    def pose(self) -> NDArray:
        return LYING if self.name == "soffit" else np.eye(3)

    def outward(self, along: NDArray, rounding: float) -> NDArray:
        """Unit normals, which turn over about `rounding` at an edge."""
        heading = gaussian_filter1d(self._heading, rounding / self.width * STEPS, mode="nearest")
        heading = np.interp(along, self._along, heading)
        return np.c_[np.sin(heading), -np.cos(heading), 0 * heading] @ self.pose.T

    def at(self, places: NDArray) -> NDArray:
        x, y = (np.interp(places[:, 0], self._along, axis) for axis in self.section.T)
        return np.c_[x, y, -places[:, 1]] @ self.pose.T
