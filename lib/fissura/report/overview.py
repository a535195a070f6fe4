"""The whole structure with its defects, from the sides that it was photographed from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, minimum_filter

from fissura.camera import View, unit
from fissura.register import Entry
from fissura.report.drawing import Picture, Stroke, jpeg_of, path_of, stretches

SIZE = 1400
ONE_SIDED = 0.6  # the mean of the cameras' axes is at least this long if one picture will do
THICKNESS_CELLS = 10
PAPER = 255


def directions(views: list[View], up: NDArray | None) -> list[NDArray]:
    """Rotations whose rows point right, down and ahead; level, if the photos mostly are."""
    _, down, ahead = np.mean([view.rotation for view in views], axis=0)
    if np.linalg.norm(down) < 0.1:
        down = views[0].rotation[1]
    if up is not None and abs(up @ ahead) < ONE_SIDED:
        down, ahead = -up, ahead - (up @ ahead) * up
    if np.linalg.norm(ahead) > ONE_SIDED:
        aheads = [ahead]
    else:
        axes = np.array([view.rotation[2] for view in views])
        level = axes - np.outer(axes @ unit(down), unit(down))
        first, second = np.linalg.eigh(level.T @ level)[1].T[:0:-1]
        sides = (first, second, -first, -second)
        aheads = [side for side in sides if (axes @ side).max() > 0.5] or [first]
    rights = [unit(np.cross(down, ahead)) for ahead in aheads]
    return [
        np.array([r, np.cross(unit(a), r), unit(a)]) for r, a in zip(rights, aheads, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Overview:
    """An orthographic view of some points."""

    rotation: NDArray
    low: NDArray
    cell: float
    solid: NDArray  # for each cell, the depth beyond which something is hidden
    shown: NDArray  # for each cell, its point, or -1

    @classmethod
    def of(cls, points: NDArray, rotation: NDArray) -> "Overview":
        local = points @ rotation.T
        low, high = np.percentile(local[:: len(local) // 50_000 + 1, :2], [0.1, 99.9], axis=0)
        low, span = low - 0.04 * (high - low).max(), high - low + 0.08 * (high - low).max()
        # About a point per cell, so that the near surface covers the far one.
        cell = max(span.max() / SIZE, 1.2 * np.sqrt(span.prod() / len(local)))
        size = np.ceil(span / cell).astype(int)
        cells = np.floor((local[:, :2] - low) / cell).astype(int)
        inside = np.flatnonzero(((cells >= 0) & (cells < size)).all(1))
        where = cells[inside, 1], cells[inside, 0]
        depth, shown = np.full(size[::-1], np.inf), np.full(size[::-1], -1)
        np.minimum.at(depth, where, local[inside, 2])
        # Between the points of a near surface, the far one shows through; drop those cells.
        solid = minimum_filter(depth, 3) + THICKNESS_CELLS * cell
        front = local[inside, 2] <= solid[where]
        shown[where[0][front], where[1][front]] = inside[front]
        gap, nearest = distance_transform_edt(shown < 0, return_indices=True)
        return cls(rotation, low, cell, solid, np.where(gap < 2, shown[tuple(nearest)], -1))

    def drawn(self, points: NDArray) -> tuple[NDArray, NDArray]:
        """Their places in the picture, and whether they show."""
        local = points @ self.rotation.T
        flat = (local[:, :2] - self.low) / self.cell
        cells = np.clip(flat.astype(int)[:, ::-1], 0, np.subtract(self.solid.shape, 1))
        return flat * SIZE / max(self.solid.shape), local[:, 2] <= self.solid[tuple(cells.T)]

    def picture(self, colours: NDArray, entries: list[Entry]) -> Picture:
        image = np.where(self.shown[..., None] < 0, PAPER, colours[self.shown]).astype(np.uint8)
        zoom = SIZE / max(self.solid.shape)
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        strokes = []
        for entry in entries:
            lines = [
                np.where(shows[:, None], flat, np.nan)
                for flat, shows in map(self.drawn, entry.polylines)
            ]
            strokes += [Stroke(pen, path_of([lines[n][run]])) for pen, n, run in stretches(entry)]
        return Picture(jpeg_of(image), image.shape[1], image.shape[0], strokes)
