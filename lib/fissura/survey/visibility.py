"""Where a point lies in a photo and whether it is hidden, as tables for compiled code."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import Lens, View, pixel_grid
from fissura.raycast import Caster

TABLE_CELLS = 256  # interpolation between them errs by hundredths of a pixel
DEPTH_RAYS, MIN_DEPTH_CELL_PX = 100_000, 4
EDGE_CELLS, EDGE_JUMP_CELLS = 2, 16  # a slope that can be labelled makes no such jump
WARY_CELLS = 8  # a mesh can lack this much of a pipe
MARGIN_CELLS = 2  # a point this far behind the interpolated surface still lies on it


class Sight(NamedTuple):
    centre: NDArray
    rotation: NDArray
    focal_px: float
    width: int
    height: int
    table: NDArray  # the pixel of each direction, over its stereographic projection
    reach: float  # of the table, either side of the axis
    nearness: NDArray  # 1 / the distance to the surface, every `cell_px` pixels
    beside: NDArray  # the nearness of anything whose silhouette is close by, or 0
    cell_px: float
    margin_px: float
    roughness: float


@lru_cache(8)
def _lens_tables(lens: Lens) -> tuple[NDArray, float, NDArray, float]:
    """One table serves every lens model, fisheyes too."""
    reach = 1.02 * float(np.abs(lens.field[:, :2] / (1 + lens.field[:, 2:])).max())
    plane = pixel_grid(*[np.linspace(-reach, reach, TABLE_CELLS + 1)] * 2)
    table = lens.project(np.dstack([2 * plane, 1 - (plane**2).sum(-1)]))
    cell_px = max(np.sqrt(lens.width * lens.height / DEPTH_RAYS), MIN_DEPTH_CELL_PX)
    rays = lens.rays(
        pixel_grid(*(np.arange(size / cell_px + 1.01) * cell_px for size in lens.size))
    )
    return table.astype(np.float32), reach, rays.astype(np.float32), float(cell_px)


def sight_of(view: View, caster: Caster, roughness: float) -> Sight:
    table, reach, rays, cell_px = _lens_tables(view.lens)
    distance = caster.cast(view.centre, rays @ view.rotation.astype(np.float32)).distance
    # Stereo stops short of a pipe's or a corner's silhouette, so widen whatever stands in front.
    nearness = 1 / distance
    nearest = cv2.dilate(nearness, np.ones((2 * EDGE_CELLS + 1,) * 2, np.uint8))
    edge = nearest > nearness * (1 + EDGE_JUMP_CELLS * cell_px / view.lens.focal_px)
    return Sight(
        view.centre,
        np.ascontiguousarray(view.rotation),
        view.lens.focal_px,
        view.lens.width,
        view.lens.height,
        table,
        reach,
        np.where(edge, nearest, nearness),
        cv2.dilate(np.where(edge, nearest, 0), np.ones((2 * WARY_CELLS + 1,) * 2, np.uint8)),
        cell_px,
        MARGIN_CELLS * cell_px,
        float(roughness),
    )
