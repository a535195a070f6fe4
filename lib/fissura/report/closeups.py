"""Each defect on its best photo."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.formats.images import read_photo
from fissura.parallel import mapped
from fissura.register import Entry
from fissura.report.drawing import Picture, mark, picture

ASPECT = np.array([4, 3]) / 4
MIN_CROP_PX = 320
MAX_WIDTH_PX, MIN_WIDTH_PX = 900, 240
PAGE_PIXELS = 120_000_000  # of all close-ups together: about 25 MB


def _closeup(photo: NDArray, view: View, entry: Entry, width_px: float) -> Picture:
    lines = [view.project(line) for line in entry.polylines]
    points = np.concatenate(lines)
    points = np.clip(points[np.isfinite(points).all(1)], 0, view.lens.size)
    low, high = (
        (points.min(0), points.max(0)) if len(points) else (np.zeros(2), np.array(view.lens.size))
    )
    size = np.minimum(
        max(1.25 * ((high - low) / ASPECT).max(), MIN_CROP_PX) * ASPECT, view.lens.size
    ).astype(int)
    x, y = np.clip((low + high - size) / 2, 0, view.lens.size - size).astype(int)
    zoom = min(width_px / (size / ASPECT).max(), 1)
    crop = cv2.resize(
        photo[y : y + size[1], x : x + size[0]],
        None,
        fx=zoom,
        fy=zoom,
        interpolation=cv2.INTER_AREA,
    )
    return picture(crop, [mark(entry, [(line - [x, y]) * zoom for line in lines], entry.facing)])


def closeups(entries: list[Entry], folder: Path, views: list[View]) -> dict[int, Picture]:
    """By the defect's id. Each photo is decoded once."""
    width_px = np.clip(
        np.sqrt(PAGE_PIXELS / ASPECT[1] / max(len(entries), 1)), MIN_WIDTH_PX, MAX_WIDTH_PX
    )

    def of_photo(view: View) -> dict[int, Picture]:
        photo = read_photo(folder / view.name)
        return {
            e.id: _closeup(photo, view, e, width_px) for e in entries if e.best_photo == view.name
        }

    best = {entry.best_photo for entry in entries}
    found = mapped(of_photo, [view for view in views if view.name in best], "Drawing defects")
    return {number: closeup for pictures in found for number, closeup in pictures.items()}
