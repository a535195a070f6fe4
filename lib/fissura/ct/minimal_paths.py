"""Minimal paths: how unlike the darkest and the brightest of nine paths through a voxel are.

The coherence is h = exp(-(μ1 - μ2)² / (2 (s1 + s2)²)). The response is -ln h.
"""

import math
from itertools import product

import numba
import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray

from fissura.ct.blocks import trimmed
from fissura.ct.detector import Detector
from fissura.scan_config import MinimalPaths

STEPS = np.array(list(product((-1, 0, 1), repeat=3)))
# The three axes and six plane diagonals. A direction's nine neighbours are the steps that advance.
DIRECTIONS = [step for step in STEPS[14:] if np.abs(step).sum() <= 2]
NEIGHBOURHOODS = np.array([[STEPS[STEPS @ way > 0] for way in (d, -d)] for d in DIRECTIONS])
TILE = (128, 128, 128)


@numba.njit(cache=True, nogil=True)
def _darkest_neighbours(grey: NDArray, steps: NDArray, margin: int, onward: NDArray) -> None:
    """Per voxel, 16 times the darkest neighbour's grey, plus its number; the first wins a tie."""
    nine = steps[0], steps[1], steps[2], steps[3], steps[4], steps[5], steps[6], steps[7], steps[8]
    for i in range(u64(len(grey) - 2 * margin)):
        best = np.uint16(65535)
        for k in range(9):
            best = min(best, np.uint16(16 * grey[i + u64(margin + nine[k])] + k))
        onward[i + u64(margin)] = best


@numba.njit(cache=True, nogil=True)
def _follow(onward: NDArray, steps: NDArray, starts: NDArray, length: int, sums: NDArray) -> None:
    """Adds each path's grey values and their squares. A row's paths advance together."""
    at = np.empty(sums.shape[2], np.int32)
    for row, start in enumerate(starts):
        for x in range(len(at)):
            at[x] = start + x
        for _ in range(length):
            for x in range(len(at)):
                code = onward[np.uint32(at[x])]
                at[x] += steps[code & 15]
                value = code >> 4
                sums[0, row, x] += value
                sums[1, row, x] += value * value


@numba.njit(cache=True, nogil=True)
def _keep_extremes(sums: NDArray, extremes: NDArray) -> None:
    for i in range(sums.shape[1]):
        total, squares = sums[0, i], sums[1, i]
        darker, brighter = total < extremes[0, i], total > extremes[2, i]
        extremes[0, i] = total if darker else extremes[0, i]
        extremes[1, i] = squares if darker else extremes[1, i]
        extremes[2, i] = total if brighter else extremes[2, i]
        extremes[3, i] = squares if brighter else extremes[3, i]


def incoherence(grey: NDArray, length: int) -> NDArray:
    own = trimmed(grey, length).astype(np.int32)
    z, y = np.indices(own.shape[:2]).reshape(2, -1) + length
    starts = np.ravel_multi_index((z, y, length), grey.shape)
    onward = np.zeros(grey.size, np.uint16)
    extremes = np.zeros((4, own.size), np.int32)
    extremes[0], extremes[2] = np.iinfo(np.int32).max, -1
    for opposite in NEIGHBOURHOODS @ grey.strides:
        sums = np.stack([own, own * own])
        for steps in opposite:
            _darkest_neighbours(grey.ravel(), steps, sum(grey.strides), onward)
            _follow(onward, steps, starts, length, sums.reshape(2, len(starts), -1))
        _keep_extremes(sums.reshape(2, -1), extremes)
    totals, squares = extremes[0::2].astype(float), extremes[1::2].astype(float)
    deviations = np.sqrt((2 * length + 1) * squares - totals**2).sum(0)
    return (0.5 * ((totals[1] - totals[0]) / (deviations + 1e-9)) ** 2).reshape(own.shape)


def detector(p: MinimalPaths) -> Detector:
    threshold = -math.log(p.threshold)
    return Detector(lambda grey: incoherence(grey, p.length), threshold, p.length, TILE)
