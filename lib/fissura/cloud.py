"""Labelled points, and the defects made of them. Lengths are in the cameras' own unit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

GOOD_VIEWS = 4


@dataclass(frozen=True, eq=False)
class Cloud:
    """The surface's points, followed by the points cast from damaged pixels."""

    points: NDArray
    normals: NDArray  # on the side of the best view
    label: NDArray  # IGNORE where no view counts
    confidence: NDArray
    views: NDArray  # how many views count
    best_view: NDArray  # -1 where none does
    pixel: NDArray  # the ground pixel size in the best view
    resolution: NDArray  # the finest ground pixel in any view, stretched by its slant
    support: NDArray  # how many views mark it as its kind of damage
    doubtful: NDArray  # damage that the views do not bear out; it counts only as part of more
    good_views: NDArray  # (damage points, GOOD_VIEWS), the best first, then -1
    surface_count: int
    sampled: int = 0  # as in the surface


@dataclass(frozen=True, eq=False)
class Cluster:
    kind: str
    members: NDArray  # into the cloud
    pixel: float


@dataclass(frozen=True, eq=False)
class Defect(Cluster):
    polylines: list[NDArray]  # a crack's unbranched pieces, or an area's closed rings
    area: float | None = None
    parts: tuple[int, ...] = ()  # of exposed rebar: its members' places among the areas
    depth: float | None = None
    volume: float | None = None

    @property
    def length(self) -> float:
        return sum(float(np.linalg.norm(np.diff(p, axis=0), axis=1).sum()) for p in self.polylines)


@dataclass(frozen=True, eq=False)
class Widths:
    """Samples along one crack."""

    points: NDArray
    width: NDArray  # NaN where the photo does not resolve it
    sigma: NDArray
    view: NDArray
    polyline: NDArray  # the number of the one that each lies on
