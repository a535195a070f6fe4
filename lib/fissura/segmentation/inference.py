"""Class probabilities for a whole photo (the detection stage, section 5 of the photo paper)."""

from itertools import product
from pathlib import Path
from types import EllipsisType

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fissura.classes import CLASSES, CORROSION, CRACK, SPALLING
from fissura.device import best_device
from fissura.probabilities import CERTAIN, Probabilities
from fissura.segmentation.network import CONTEXT_STRIDE, REACH_PX, STRIDE, normalised
from fissura.segmentation.weights import load_network

TILE_PX = 512  # its features stay in the cache
COARSE = 3  # a second pass at this fraction of the size sees large spalls whole
COARSE_SHARE = 0.5
FLOOR = 20  # of 255; tiles with less damage than this are stored as background


def _spans(size: int, tile_px: int) -> list[tuple[slice, slice, slice]]:
    """Per tile along one axis: what it reads, and what it decides, in the whole and in itself."""
    spans = []
    for start in range(0, size, tile_px):
        stop, first = min(start + tile_px, size), max(start - REACH_PX, 0)
        spans.append(
            (slice(first, stop + REACH_PX), slice(start, stop), slice(start - first, stop - first))
        )
    return spans


def _in_context(*spans: slice) -> tuple[EllipsisType | slice, ...]:
    return ..., *(slice(s.start // CONTEXT_STRIDE, s.stop // CONTEXT_STRIDE) for s in spans)


class Segmenter:
    def __init__(self, weights: Path, tile_px: int = TILE_PX) -> None:
        self._device, self._dtype = best_device()
        self._network = load_network(weights).fused().to(self._device, self._dtype)
        self._network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._tile_px = tile_px

    def _one_scale(self, pixels: NDArray) -> NDArray:
        """8-bit (classes, H, W).

        The layers at high resolution see only a few pixels round them, and run tile by tile. Those
        that see far are small, and run whole. So the result is that of one pass over the photo.
        """
        height, width = pixels.shape[:2]
        padded = cv2.copyMakeBorder(
            pixels, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT
        )
        rows, columns = (_spans(size, self._tile_px) for size in padded.shape[:2])

        def tile(y: slice, x: slice) -> Tensor:
            return normalised(torch.from_numpy(padded[None, y, x]).to(self._device), self._dtype)

        strips = [
            torch.cat(
                [
                    self._network.encode(tile(y, x))[_in_context(own_y, own_x)]
                    for x, _, own_x in columns
                ],
                3,
            )
            for y, _, own_y in rows
        ]
        context = self._network.context(torch.cat(strips, 2))
        dense = torch.empty((len(CLASSES), *padded.shape[:2]), dtype=torch.uint8)
        for (y, to_y, own_y), (x, to_x, own_x) in product(rows, columns):
            logits = self._network.decode(
                *self._network.details(tile(y, x)), context[_in_context(y, x)]
            )
            chances = functional.softmax(
                logits[0, :, own_y, own_x].contiguous(), 0, dtype=torch.float32
            )
            dense[:, to_y, to_x] = chances.mul_(CERTAIN).add_(0.5).to(torch.uint8).cpu()
        return dense.numpy()[:, :height, :width]

    @torch.inference_mode()
    def __call__(self, pixels: NDArray) -> Probabilities:
        """From 8-bit RGB (H, W, 3). Cracks come from full resolution, areas from both passes."""
        size = pixels.shape[1::-1]
        dense = self._one_scale(pixels)
        small = cv2.resize(
            pixels, [-(-side // COARSE) for side in size], interpolation=cv2.INTER_AREA
        )
        coarse = self._one_scale(small)
        room = CERTAIN - dense[CRACK]
        for code in (SPALLING, CORROSION):
            wide = cv2.resize(coarse[code], size)
            mixed = cv2.addWeighted(dense[code], 1 - COARSE_SHARE, wide, COARSE_SHARE, 0)
            room -= np.minimum(mixed, room, out=dense[code])
        dense[0] = room
        return Probabilities.from_dense(dense, FLOOR)
