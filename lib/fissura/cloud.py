"""Labelled points, and the defects made of them. Lengths are in the cameras' own unit."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from itertools import chain, pairwise
from typing import Any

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

    def _columns(self) -> dict[str, Any]:
        """Those with a row for each point."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "good_views"}
        return {name: column for name, column in values.items() if np.ndim(column)}

    def only(self, kept: NDArray) -> "Cloud":
        """The points that the flags or the indices `kept` name, in their old order."""
        rows, own = (
            np.flatnonzero(kept) if kept.dtype == bool else np.sort(kept),
            self.surface_count,
        )
        first_sampled, count = np.searchsorted(rows, [own - self.sampled, own]).tolist()
        return replace(
            self,
            **{name: column[rows] for name, column in self._columns().items()},
            good_views=self.good_views[rows[count:] - own],
            surface_count=count,
            sampled=count - first_sampled,
        )

    def thinned_in_place(self, kept: NDArray) -> "Cloud":
        """With the damage points that `kept` flags. This cloud is spoilt, but nothing is copied."""
        own, end, columns = self.surface_count, self.surface_count + kept.sum(), self._columns()
        for name, column in columns.items():
            column[own:end] = column[own:][kept]
            columns[name] = column[:end]
        return replace(self, **columns, good_views=self.good_views[kept])

    @staticmethod
    def chained(pieces: Iterable["Cloud"], most: int) -> "Cloud":
        """Of at `most` so many points, with the surface's first. It holds one piece at a time."""
        rest = iter(pieces)
        first = next(rest)
        columns = {n: np.empty((most, *c.shape[1:]), c.dtype) for n, c in first._columns().items()}
        good, count, surface = [], 0, 0
        for piece in chain([first], rest):
            for name, column in piece._columns().items():
                columns[name][count : count + len(column)] = column
            good.append(piece.good_views)
            count, surface = count + len(piece.points), surface + piece.surface_count
        filled: dict[str, Any] = {name: column[:count] for name, column in columns.items()}
        return replace(first, **filled, good_views=np.concatenate(good), surface_count=surface)

    def joined(self, damage: "Cloud") -> "Cloud":
        """With further damage points."""
        return Cloud.chained([self, damage], len(self.points) + len(damage.points))

    @staticmethod
    def merged(parts: list["Cloud"]) -> "Cloud":
        def spans(part: Cloud) -> list[tuple[int, int]]:
            own = part.surface_count
            return list(pairwise([0, own - part.sampled, own, len(part.points)]))

        pieces = (part.only(np.arange(*spans(part)[kind])) for kind in range(3) for part in parts)
        whole = Cloud.chained(pieces, sum(len(part.points) for part in parts))
        return replace(whole, sampled=sum(part.sampled for part in parts))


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
