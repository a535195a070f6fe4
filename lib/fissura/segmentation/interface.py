"""What every image model offers the workflow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fissura.classes import BACKGROUND, CLASSES, CORROSION, CRACK, DAMAGE, SPALLING
from fissura.probabilities import CERTAIN, Probabilities

IMAGENET_MEAN, IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
FLOOR = 20  # of 255; tiles with less damage than this are stored as background


@dataclass(frozen=True)
class Segmenter:
    predict: Callable[[NDArray], NDArray]  # 8-bit RGB (H, W, 3) to 8-bit (classes, H, W)
    finds: tuple[str, ...] = DAMAGE

    def __call__(self, pixels: NDArray) -> Probabilities:
        return Probabilities.from_dense(self.predict(pixels), FLOOR)


def found_by(channels: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in DAMAGE if name in channels)


def by_class(chances: NDArray, channels: Sequence[str]) -> NDArray:
    """Probabilities (classes, H, W) from those of named `channels`.

    Where classes overlap, as a bar and its spall do, the smaller kind goes first.
    """
    out = np.zeros((len(CLASSES), *chances.shape[1:]), np.float32)
    for name, chance in zip(channels, chances, strict=True):
        out[CLASSES.index(name)] += chance.clip(0, 1)
    out[BACKGROUND] = 1
    for code in (CRACK, CORROSION, SPALLING):
        out[BACKGROUND] -= np.minimum(out[code], out[BACKGROUND], out=out[code])
    return out


def tiled(
    predict: Callable[[NDArray], NDArray],
    pixels: NDArray,
    tile: tuple[int, int],
    margin: int,
    multiple: tuple[int, int],
) -> NDArray:
    """8-bit (classes, H, W), from a `predict` that gives probabilities for a tile (h, w, 3).

    A tile's `margin` is left to its neighbour. Its sides are mirrored out to a `multiple`.
    """

    def spans(size: int, side: int) -> list[tuple[slice, int]]:
        starts = range(0, max(size - 2 * margin, 1), side - 2 * margin)
        return [(slice(start, min(start + side, size)), margin * bool(start)) for start in starts]

    dense = np.empty((len(CLASSES), *pixels.shape[:2]), np.uint8)
    for (y, top), (x, left) in product(*map(spans, pixels.shape, tile)):
        rows, columns = pixels[y, x].shape[:2]
        missing = (0, -rows % multiple[0]), (0, -columns % multiple[1]), (0, 0)
        chances = predict(np.pad(pixels[y, x], missing, "symmetric"))
        dense[:, y, x][:, top:, left:] = chances[:, top:rows, left:columns] * CERTAIN + 0.5
    return dense
