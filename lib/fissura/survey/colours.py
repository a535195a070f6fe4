"""The colour of each point, from its best photo."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.cloud import Cloud
from fissura.formats.images import read_photo
from fissura.parallel import for_each

UNSEEN_COLOUR = (96, 104, 160)
POINTS_AT_ONCE = 200_000


def point_colours(cloud: Cloud, views: list[View], folder: Path) -> NDArray:
    colours = np.full((len(cloud.points), 3), UNSEEN_COLOUR, np.uint8)

    def paint(number: int) -> None:
        view, group = views[number], np.flatnonzero(numbers == number + 1)
        # The surface's points are several pixels apart, and a JPEG decodes faster at half size.
        half = (view.lens.width + 1) // 2, (view.lens.height + 1) // 2
        photo = read_photo(folder / view.name, size=half)
        for some in np.array_split(group, len(group) // POINTS_AT_ONCE + 1):
            pixels = np.nan_to_num(view.project(cloud.points.take(some, axis=0))) / 2
            columns, rows = np.clip(pixels, 0, np.subtract(half, 1)).astype(int).T
            colours[some] = photo.reshape(-1, 3).take(rows * half[0] + columns, axis=0)

    numbers = (cloud.best_view + 1).astype(np.min_scalar_type(len(views)))
    for_each(paint, np.flatnonzero(np.bincount(numbers)[1:]).tolist(), "Colouring")
    return colours
