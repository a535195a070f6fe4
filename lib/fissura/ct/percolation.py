"""Hessian-based percolation: regions grown from Frangi's voxels count if they stay among those.

The response is the number of regions that a voxel belongs to.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import flat_places, trimmed
from fissura.ct.detector import Detector, Statistics
from fissura.ct.frangi import detector as frangi_detector
from fissura.ct.grey import LEVEL
from fissura.scan_config import Percolation

TILE = (64, 128, 256)


@numba.njit(cache=True, nogil=True)
def _percolate(
    grey: NDArray,
    preselected: NDArray,
    seeds: NDArray,
    steps: NDArray,
    on_edge: NDArray,
    neighbours: NDArray,
    epsilon: float,
    f: float,
) -> NDArray:
    """Regions are held as cells of the window; `steps` lead from the seed to each cell's voxel."""
    counts = np.zeros(len(grey), np.int32)
    seen = np.full(len(steps), -1, np.int32)
    region, waiting = np.empty(len(steps) + 1, np.int32), np.empty(len(steps) + 1, np.int32)
    for number, seed in enumerate(seeds):
        region[0] = len(steps) // 2
        seen[region[0]] = number
        size, grown, queued, hits = 1, 0, 0, 1
        brightest = float(grey[seed])
        threshold, at_edge = brightest + epsilon, False
        while not at_edge and (size > grown or epsilon > 0):
            for i in range(grown, size):
                for step in neighbours:
                    cell = np.uint32(region[i] + step)
                    waiting[queued] = cell
                    queued += seen[cell] != number
                    seen[cell] = number
            grown, left = size, 0
            for i in range(queued):
                cell = np.uint32(waiting[i])
                voxel = np.uint64(seed + steps[cell])
                joins = grey[voxel] <= threshold
                region[size], waiting[left] = cell, cell
                size, left = size + joins, left + 1 - joins
                hits += joins & preselected[voxel]
                at_edge |= joins & on_edge[cell]
                brightest = max(brightest, float(joins * grey[voxel]))
            queued = left
            threshold = max(brightest, threshold) + epsilon
        if hits / size >= f:
            for i in range(size):
                counts[seed + steps[region[i]]] += 1
    return counts


def detector(p: Percolation, statistics: Statistics) -> Detector:
    frangi, side = frangi_detector(p.preselection, statistics), 2 * p.window + 1
    cells = np.argwhere(np.ones((side,) * 3)) - p.window
    on_edge = np.abs(cells).max(1) == p.window
    neighbours = cells[np.abs(cells).max(1) == 1] @ (side * side, side, 1)

    def respond(wider: NDArray) -> NDArray:
        preselected = frangi.respond(wider) >= frangi.threshold
        grey = np.ascontiguousarray(trimmed(wider, frangi.halo))
        seeds = flat_places(trimmed(preselected, p.window), p.window)
        window = cells @ grey.strides, on_edge, neighbours
        counts = _percolate(
            grey.ravel(), preselected.ravel(), seeds, *window, p.epsilon * LEVEL, p.f
        )
        return trimmed(counts.reshape(grey.shape), 2 * p.window)

    return Detector(respond, p.tau, frangi.halo + 2 * p.window, TILE)
