"""Tiles of texture, which tell where and whether two surveys show the same spot."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import pixel_grid, unit
from fissura.change.epoch import Epoch, Sights
from fissura.frame import Similarity
from fissura.parallel import for_each
from fissura.voxels import split_by

TILE, SEARCH, TEXEL_PX = 48, 24, 1.5
MIN_CORRELATION, MAX_RIVAL = 0.4, 0.8


def _tiles(epoch: Epoch, at: Sights, sides: NDArray, size: int) -> NDArray:
    """The texture round each place, seen square-on. `sides` (n, 2, 3) are a texel's."""
    tiles, steps = np.zeros((len(sides), size, size), np.float32), np.arange(size) - (size - 1) / 2
    corners = pixel_grid(*[np.linspace(steps[0], steps[-1], 2)] * 2).reshape(-1, 2)

    def of_photo(group: NDArray) -> None:
        view, grey = epoch.views[at.photo[group[0]]], epoch.grey(at.photo[group[0]])
        for number in group:
            pixels = view.project(at.foot[number] + corners @ sides[number]) - 0.5
            if not np.isfinite(pixels).all():
                continue
            # Twice as fine and then halved, or a sharper photo would alias.
            ends = np.float32((corners - steps[0]) * 2 + 0.5)
            warp = cv2.getPerspectiveTransform(np.float32(pixels), ends)
            fine = cv2.warpPerspective(grey, warp, (2 * size,) * 2, borderMode=cv2.BORDER_REPLICATE)
            tile = cv2.resize(np.float32(fine), (size, size), interpolation=cv2.INTER_AREA)
            detail = cv2.GaussianBlur(tile, (0, 0), 0.7) - cv2.GaussianBlur(tile, (0, 0), 3)
            tiles[number] = detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 3) + 0.25)

    for_each(of_photo, split_by(at.photo), "Tying the surveys")
    return tiles


def _offset(wide: NDArray, tile: NDArray) -> NDArray:
    """Of the tile from the middle of the wide one; NaN without one clear match."""
    scores = cv2.matchTemplate(wide, tile, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    if best < MIN_CORRELATION or not (0 < x < 2 * SEARCH and 0 < y < 2 * SEARCH):
        return np.full(2, np.nan)
    lines = np.array([scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]])
    between = (lines[:, 0] - lines[:, 2]) / np.minimum(2 * lines @ [1, -2, 1], -1e-9)
    scores[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5] = 0
    return (
        between + np.array([x, y]) - SEARCH
        if scores.max() < MAX_RIVAL * best
        else np.full(2, np.nan)
    )


def shifts(source: Epoch, target: Epoch, old: Sights, new: Sights, fit: Similarity) -> NDArray:
    """From each place of the `target` to where the `source`'s texture is; NaN where it is not."""
    first = unit(np.cross(new.normal, np.eye(3)[np.abs(new.normal).argmin(1)]))
    texel = TEXEL_PX * np.maximum(new.pixel, old.pixel * fit.scale)
    sides = np.stack([first, np.cross(new.normal, first)], 1) * texel[:, None, None]
    wide = _tiles(target, new, sides, TILE + 2 * SEARCH)
    tiles = _tiles(source, old, sides @ fit.rotation / fit.scale, TILE)
    return (np.reshape(list(map(_offset, wide, tiles)), (-1, 1, 2)) @ sides)[:, 0]
