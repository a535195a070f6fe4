"""A photo's class probabilities, kept only where there is something besides background."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.classes import BACKGROUND, CLASSES, IGNORE

TILE = 32
CERTAIN = 255


def _tiled(image: NDArray) -> NDArray:
    """(H, W, ...) as (rows, columns, TILE, TILE, ...)."""
    missing = [(0, -size % TILE) for size in image.shape[:2]]
    if any(after for _, after in missing):
        image = np.pad(image, missing + [(0, 0)] * (image.ndim - 2), "edge")
    rows, columns = (size // TILE for size in image.shape[:2])
    return image.reshape(rows, TILE, columns, TILE, *image.shape[2:]).swapaxes(1, 2)


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Square tiles of 8-bit probabilities. A pixel whose four are all 0 is to be ignored."""

    shape: tuple[int, int]
    index: NDArray  # (rows, columns) into `tiles`; tile 0 is certain background
    tiles: NDArray  # (n, TILE, TILE, classes)

    @classmethod
    def _of(cls, shape: tuple[int, ...], busy: NDArray, tiles: NDArray) -> "Probabilities":
        index = np.zeros(busy.shape, np.int32)
        index[busy] = np.arange(1, len(tiles) + 1)
        plain = np.zeros((1, TILE, TILE, len(CLASSES)), np.uint8)
        plain[..., BACKGROUND] = CERTAIN
        return cls((shape[0], shape[1]), index, np.concatenate([plain, tiles]))

    @classmethod
    def from_dense(cls, dense: NDArray, floor: int = 0) -> "Probabilities":
        """From 8-bit (classes, H, W). A tile with no more damage than `floor` counts as sound."""
        busy = _tiled(dense[BACKGROUND]).min(2).min(2) < CERTAIN - floor
        return cls._of(dense.shape[1:], busy, np.stack([_tiled(p)[busy] for p in dense], axis=-1))

    @classmethod
    def from_labels(cls, labels: NDArray) -> "Probabilities":
        tiles = _tiled(labels)
        busy = tiles.max(2).max(2) != BACKGROUND
        one_hot = CERTAIN * np.eye(IGNORE + 1, len(CLASSES), dtype=np.uint8)
        return cls._of(labels.shape, busy, one_hot.take(tiles[busy], axis=0))

    @classmethod
    def uniform(cls, size: tuple[int, int], code: int) -> "Probabilities":
        """Certain of one class, in all of a photo of this width and height. Only for voting."""
        one = cls.from_labels(np.full((TILE, TILE), code, np.uint8))
        index = np.full([-(-side // TILE) for side in size[::-1]], one.index[0, 0])
        return cls(size[::-1], index, one.tiles)

    def labels(self) -> NDArray:
        """The likeliest class of each pixel, (H, W)."""
        ignored = self.tiles.view(np.uint32)[..., 0] == 0
        codes = np.where(ignored, IGNORE, self.tiles.argmax(-1)).astype(np.uint8)
        whole = codes[self.index].swapaxes(1, 2).reshape(len(self.index) * TILE, -1)
        return whole[: self.shape[0], : self.shape[1]]

    def pixels(self, chosen: NDArray) -> NDArray:
        """The centres (n, 2) of the pixels that `chosen`, shaped as the tiles, marks."""
        tile, row, column = np.unravel_index(np.flatnonzero(chosen), chosen.shape)
        corner = np.argwhere(self.index)[tile - 1] * TILE
        found = np.c_[corner[:, 1] + column, corner[:, 0] + row] + 0.5
        return found[(found < self.shape[::-1]).all(1)]
