"""The colour of each point, from its best photo."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.cloud import Cloud
from fissura.formats.images import read_photo
from fissura.parallel import for_each
from fissura.voxels import split_by

UNSEEN_COLOUR = (96, 104, 160)


def point_colours(cloud: Cloud, views: list[View], folder: Path) -> NDArray:
    colours = np.full((len(cloud.points), 3), UNSEEN_COLOUR, np.uint8)

    def paint(group: NDArray) -> None:
        view = views[cloud.best_view[group[0]]]
        # The surface's points are several pixels apart, and a JPEG decodes faster at half size.
        half = (view.lens.width + 1) // 2, (view.lens.height + 1) // 2
        photo = read_photo(folder / view.name, size=half)
        pixels = np.nan_to_num(view.project(cloud.points[group])) / 2
        columns, rows = np.clip(pixels, 0, np.subtract(half, 1)).astype(int).T
        colours[group] = photo[rows, columns]

    groups = [group for group in split_by(cloud.best_view) if cloud.best_view[group[0]] >= 0]
    for_each(paint, groups, "Colouring")
    return colours
