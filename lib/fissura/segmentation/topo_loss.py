"""The TOPO loss of Oner et al., which TopoCrack adds to its regression of the distance to a crack.

A maximin path between two pixels keeps the least predicted distance along it as high as it can.
Between the two sides of a crack, that least distance should be zero; within one side, it should be
the true one. A pixel's error counts as often as it is the least on such a path.
"""

from itertools import product

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

WINDOW_PX = 64  # paths stay in a window, where even a short crack parts the surface
CRACK_REGION_PX = 5  # a path may cross the crack this far from its label
CONNECTION_WEIGHT = 0.1


@njit(cache=True, nogil=True)
def _root(parent: NDArray, pixel: int) -> int:
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel


@njit(cache=True, nogil=True)
def bottlenecks(heights: NDArray, sides: NDArray) -> NDArray:
    """(2, H, W): the pairs on one side, and on different sides, whose maximin path is lowest there.

    `sides` are numbered from 1, and 0 is on none. Pixels join from the highest down, as in
    Kruskal's algorithm, so each pair is counted at the pixel that first connects it.
    """
    rows, columns = heights.shape
    parent, pairs = np.full(heights.size, -1), np.zeros((2, rows, columns))
    held = np.zeros((heights.size, sides.max() + 1))
    for pixel in np.argsort(-heights.ravel(), kind="mergesort"):
        y, x = pixel // columns, pixel % columns
        parent[pixel], held[pixel, sides[y, x]] = pixel, 1
        for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if not (0 <= v < rows and 0 <= u < columns) or parent[v * columns + u] < 0:
                continue
            other = _root(parent, v * columns + u)
            if other != pixel:
                same = own = theirs = 0.0
                for side in range(1, held.shape[1]):
                    same += held[pixel, side] * held[other, side]
                    own, theirs = own + held[pixel, side], theirs + held[other, side]
                    held[pixel, side] += held[other, side]
                pairs[0, y, x] += same
                pairs[1, y, x] += own * theirs - same
                parent[other] = pixel
    return pairs


def topo_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """For distances (N, H, W) in pixels. The counts are shares of a window's pairs."""
    heights, near = predicted.detach().cpu().numpy(), (true <= CRACK_REGION_PX).cpu().numpy()
    counts = np.zeros((2, *true.shape), np.float32)
    corners = list(product(range(len(true)), *(range(0, n, WINDOW_PX) for n in true.shape[1:])))
    for n, y, x in corners:
        window = np.s_[n, y : y + WINDOW_PX, x : x + WINDOW_PX]
        sides, count = ndimage.label(~near[window])
        counts[0][window] = bottlenecks(np.where(sides, heights[window], -np.inf), sides)[0]
        if count > 1:
            counts[1][window] = bottlenecks(np.where(sides, np.inf, heights[window]), sides)[1]
    within, across = torch.from_numpy(counts).to(true.device) / (len(corners) * WINDOW_PX**4 / 2)
    return (across * predicted**2 + CONNECTION_WEIGHT * within * (predicted - true) ** 2).sum()
