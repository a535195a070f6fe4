"""Class probabilities for a whole photo (the detection stage, section 5 of the photo paper)."""

from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fissura.classes import CLASSES, CORROSION, CRACK, SPALLING
from fissura.probabilities import CERTAIN, Probabilities
from fissura.segmentation.network import STRIDE, best_device, normalised
from fissura.segmentation.weights import load_network

TILE_PX, HALO_PX = 1536, 192  # what lies beyond the halo has no visible effect on a tile
COARSE = 3  # a second pass at this fraction of the size sees large spalls whole
COARSE_SHARE = 0.5
FLOOR = 20  # of 255; tiles with less damage than this are stored as background


def _spans(size: int, tile_px: int) -> list[tuple[slice, slice]]:
    """Per tile along one axis: what it reads, and what it decides."""
    count = max(-(-(size - 2 * HALO_PX) // tile_px), 1)
    step = -(-size // count // STRIDE) * STRIDE
    return [
        (
            slice(max(start - HALO_PX, 0), start + step + HALO_PX),
            slice(start, min(start + step, size)),
        )
        for start in range(0, size, step)
    ]


class Segmenter:
    def __init__(self, weights: Path, tile_px: int = TILE_PX) -> None:
        self._device, self._dtype = best_device()
        self._network = load_network(weights).fused().to(self._device, self._dtype)
        self._network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._tile_px = tile_px

    def _one_scale(self, pixels: NDArray) -> NDArray:
        """8-bit (classes, H, W). Tiles start on the network's own grid, so they leave no seams."""
        height, width = pixels.shape[:2]
        padded = cv2.copyMakeBorder(
            pixels, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT
        )
        dense = torch.empty((len(CLASSES), height, width), dtype=torch.uint8)
        for (read_y, y), (read_x, x) in product(
            *(_spans(s, self._tile_px) for s in (height, width))
        ):
            tile = torch.from_numpy(padded[None, read_y, read_x]).to(self._device)
            logits: Tensor = self._network(normalised(tile, self._dtype))[0]
            core = logits[:, y.start - read_y.start : y.stop - read_y.start]
            core = core[:, :, x.start - read_x.start : x.stop - read_x.start].contiguous()
            chances = functional.softmax(core, 0, dtype=torch.float32)
            dense[:, y, x] = chances.mul_(CERTAIN).add_(0.5).to(torch.uint8).cpu()
        return dense.numpy()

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
