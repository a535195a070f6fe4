"""Adaptive plane morphology: the median along the darkest plate's normal, less the plate's own."""

import math
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import Box, Volume, flat_places, sweep, trimmed
from fissura.ct.detector import Detector, Statistics
from fissura.ct.hessian import gaussian, normals, radius, reach, smoothed
from fissura.ct.sphere import frames
from fissura.scan_config import AdaptiveMorphology

# With `skip`, the mean and deviation of a volume above this size come from one voxel in LATTICE.
SMALL_VOLUME, LATTICE = 2**18, 31


def elements(p: AdaptiveMorphology) -> tuple[NDArray, NDArray]:
    """The offsets (directions, n, 3) of each plate, and of the line along its normal."""
    axes = frames(p.n)
    side = np.arange(-p.half_length, p.half_length + 1)
    plates = np.stack(np.meshgrid(side, side), -1).reshape(-1, 2) @ axes[:, 1:]
    lines = np.arange(-p.line_half_length, p.line_half_length + 1)[:, None] * axes[:, :1]
    return np.rint(plates.round(6)).astype(int), np.rint(lines.round(6)).astype(int)


@numba.njit(inline="always")
def _median_below(
    grey: NDArray, place: int, steps: NDArray, row: int, bound: int, held: NDArray
) -> int:
    """The median, or `bound` if that is lower. Most plates lose on a count, and need no median."""
    size = steps.shape[1]
    below = 0
    for k in range(size):
        held[k] = grey[np.uint64(place + steps[row, k])]
        below += held[k] < bound
    if below <= size // 2:
        return bound
    median = 0
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, fewer = np.int16(median + bit), np.int16(0)
        for k in range(len(held)):
            fewer = np.int16(fewer + np.int16(held[k] < trial))
        median += bit if fewer <= size // 2 else 0
    return median


@numba.njit(cache=True, nogil=True)
def _differences(
    grey: NDArray,
    places: NDArray,
    guesses: NDArray,
    directions: NDArray,
    cone_cosine: float,
    plates: NDArray,
    lines: NDArray,
) -> NDArray:
    out = np.empty(len(places), np.int16)
    cosines = np.empty(directions.shape[1], np.float32)
    in_cone = np.empty(len(cosines) + 1, np.int64)
    # Padded with a value above any grey, to a length that vectorises without a remainder.
    on_plate = np.full(-(-plates.shape[1] // 64) * 64, 256, np.int16)
    on_line = np.full(-(-lines.shape[1] // 64) * 64, 256, np.int16)
    for i, place in enumerate(places):
        z, y, x = guesses[i, 0], guesses[i, 1], guesses[i, 2]
        for d in range(len(cosines)):
            cosines[d] = abs(z * directions[0, d] + y * directions[1, d] + x * directions[2, d])
        count = 0
        for d in range(len(cosines)):
            in_cone[count] = d
            count += cosines[d] >= cone_cosine
        if not count:  # a cone narrower than the sampling still holds the nearest direction
            in_cone[0], count = cosines.argmax(), 1
        darkest, best = 256, 0
        for j in range(count):
            median = _median_below(grey, place, plates, in_cone[j], darkest, on_plate)
            if median < darkest:
                darkest, best = median, in_cone[j]
        out[i] = _median_below(grey, place, lines, best, 256, on_line) - darkest
    return out


def _filter(p: AdaptiveMorphology) -> tuple[Callable[[NDArray, NDArray], NDArray], int]:
    """The difference of the medians at the chosen voxels of a tile, and the halo that it needs."""
    plates, lines = elements(p)
    directions = frames(p.n)[:, 0].T.astype(np.float32, order="C")
    halo = max(
        int(plates.max()), p.line_half_length, reach(p.sigma), radius(p.line_half_length / 2)
    )

    def difference(grey: NDArray, chosen: NDArray) -> NDArray:
        guesses = normals(smoothed(grey, p.sigma, halo), flat_places(chosen, 1))
        steps = plates @ grey.strides, lines @ grey.strides
        places = flat_places(chosen, halo)
        return _differences(
            grey.ravel(), places, guesses, directions, math.cos(p.delta_max), *steps
        )

    return difference, halo


def statistics(volume: Volume, p: AdaptiveMorphology, block: int) -> Statistics:
    """The difference's mean and deviation, from whole-number sums, which no order changes."""
    difference, halo = _filter(p)
    step = LATTICE if p.skip and math.prod(volume.shape) > SMALL_VOLUME else 1

    def sums(grey: NDArray, box: Box) -> list[int]:
        z, y, x = np.ogrid[box]
        # Skewed, so that it meets a crack along any axis as often as the rest.
        values = difference(grey, (5 * z + 11 * y) % step == x % step).astype(np.int64)
        return [len(values), values.sum(), (values**2).sum()]

    count, total, squares = np.sum([each for _, each in sweep(volume, sums, halo, block)], axis=0)
    return [float(total / count), math.sqrt(squares / count - (total / count) ** 2)]


def detector(p: AdaptiveMorphology, statistics: Statistics) -> Detector:
    difference, halo = _filter(p)
    mean, deviation = statistics
    threshold = max(mean + p.k * deviation, 1)  # no difference is no crack, even without noise

    def respond(grey: NDArray) -> NDArray:
        response = np.zeros(trimmed(grey, halo).shape, np.int16)
        chosen = np.ones(response.shape, bool)
        if p.skip:  # a voxel that is no darker than its surroundings
            wide = p.line_half_length / 2
            chosen = trimmed(grey, halo) < gaussian(trimmed(grey, halo - radius(wide)), wide)
        response[chosen] = difference(grey, chosen)
        return response

    return Detector(respond, threshold, halo)
