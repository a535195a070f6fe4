"""The whole structure with its defects, from the sides that it was photographed from."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, minimum_filter

from fissura.camera import View, unit
from fissura.register import Entry
from fissura.report.drawing import Picture, mark, picture

MAX_SIZE_PX = 1400
ONE_SIDED = 0.6  # the mean of the cameras' axes is at least this long if one picture will do
THICKNESS_CELLS = 10
PAPER = 246


def _directions(views: list[View]) -> list[NDArray]:
    """Rotations whose rows point right, down and ahead."""
    _, down, ahead = np.mean([view.rotation for view in views], axis=0)
    if np.linalg.norm(down) < 0.1:
        down = views[0].rotation[1]
    if np.linalg.norm(ahead) > ONE_SIDED:
        aheads = [ahead]
    else:
        axes = np.array([view.rotation[2] for view in views])
        level = axes - np.outer(axes @ unit(down), unit(down))
        first, second = np.linalg.eigh(level.T @ level)[1].T[:0:-1]
        aheads = [side for side in (first, second, -first, -second) if (axes @ side).max() > 0.5]
    rights = [unit(np.cross(down, ahead)) for ahead in aheads]
    return [
        np.array([r, np.cross(unit(a), r), unit(a)]) for r, a in zip(rights, aheads, strict=True)
    ]


def _overview(
    points: NDArray, colours: NDArray, entries: list[Entry], rotation: NDArray
) -> Picture:
    local = points @ rotation.T
    low, high = np.percentile(local[:: len(local) // 50_000 + 1, :2], [0.1, 99.9], axis=0)
    low, span = low - 0.04 * (high - low).max(), high - low + 0.08 * (high - low).max()
    # About a point per pixel, so that the near surface covers the far one.
    cell = max(span.max() / MAX_SIZE_PX, 1.2 * np.sqrt(span.prod() / len(local)))
    size = np.ceil(span / cell).astype(int)
    pixels = np.floor((local[:, :2] - low) / cell).astype(int)
    inside = np.flatnonzero(((pixels >= 0) & (pixels < size)).all(1))
    where = pixels[inside, 1], pixels[inside, 0]
    depth = np.full(size[::-1], np.inf)
    np.minimum.at(depth, where, local[inside, 2])
    # Between the points of a near surface, the far one shows through; drop those pixels.
    solid = minimum_filter(depth, 3) + THICKNESS_CELLS * cell
    front = local[inside, 2] <= solid[where]
    image = np.zeros((*size[::-1], 3), np.uint8)
    image[where[0][front], where[1][front]] = colours[inside[front]]
    gap, nearest = distance_transform_edt(np.isinf(depth) | (depth > solid), return_indices=True)
    image = np.where(gap[..., None] < 2, image[tuple(nearest)], PAPER).astype(np.uint8)

    zoom = MAX_SIZE_PX / size.max()
    marks = []
    for entry in entries:
        lines = [line @ rotation.T for line in entry.polylines]
        flat = [(line[:, :2] - low) / cell for line in lines]
        cells = (tuple(np.clip(line.astype(int), 0, size - 1).T[::-1]) for line in flat)
        visible = [line[:, 2] <= solid[at] for line, at in zip(lines, cells, strict=True)]
        marks.append(mark(entry, [line * zoom for line in flat], visible))
    return picture(cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), marks)


def overviews(
    points: NDArray, colours: NDArray, entries: list[Entry], views: list[View]
) -> list[Picture]:
    """Orthographic. Where there are several, each shows the defects photographed from its side."""
    rotations = _directions(views)
    axes = {view.name: view.rotation[2] for view in views}
    side = {e.id: np.argmax([r[2] @ axes[e.best_photo] for r in rotations]) for e in entries}
    return [
        _overview(points, colours, [e for e in entries if side[e.id] == number], rotation)
        for number, rotation in enumerate(rotations)
    ]
