"""Template matching: the best normalised cross-correlation with a dark plate, over directions."""

import math
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import flat_places, trimmed
from fissura.ct.detector import Detector
from fissura.ct.hessian import eigenvalues, gaussian, radius, reach, smoothed
from fissura.ct.sphere import frames
from fissura.scan_config import TemplateMatching

BATCH_VALUES = 100_000
# With `skip`, two cheaper tests come first. Where a plate correlates at C, the curvature and a
# rough covariance with the plate exceed these, times C, times a rough local deviation.
LEAST_CURVATURE, LEAST_COVARIANCE = 0.135, 0.85
COARSE_SIGMA = 0.65  # of the volume and the templates, which then need only every second voxel
COARSE_LOSS = 0.6  # over the plate's thickness, about the share of a covariance that this takes
LEAST_CURVED_PLATE = 3  # thinner plates also match beside a crack, where nothing is curved


def templates(p: TemplateMatching) -> tuple[NDArray, NDArray, NDArray]:
    """Offsets (n, 3), and per direction which of them the template and its plate cover."""
    half_side, half_depth = p.half_length + 0.5, p.b + p.c / 2
    extent = int(math.hypot(half_side, half_side, half_depth))
    offsets = np.argwhere(np.ones((2 * extent + 1,) * 3)) - extent
    depth, down, around = np.abs(frames(p.n) @ offsets.T).round(6).swapaxes(0, 1)
    covered = (depth < half_depth) & (down < half_side) & (around < half_side)
    used = covered.any(0)
    return offsets[used], covered[:, used], (covered & (depth < p.c / 2))[:, used]


@numba.njit(cache=True, nogil=True)
def _gather(
    grey: NDArray, places: NDArray, steps: NDArray, sums: NDArray, squares: NDArray
) -> None:
    """Templates are symmetric about their centre, so opposite voxels are added first."""
    for i, place in enumerate(places):
        centre = np.int32(grey[place])
        for k in range(len(steps)):
            a = np.int32(grey[np.uint64(place + steps[k])] - centre)
            b = np.int32(grey[np.uint64(place - steps[k])] - centre)
            sums[i, k], squares[i, k] = np.int32(a + b), np.int32(a * a + b * b)


def _at(
    grey: NDArray, chosen: NDArray, offsets: NDArray, judge: Callable[[NDArray, NDArray], NDArray]
) -> NDArray:
    """`judge`'s value of the sums and squares round each chosen voxel of a tile."""
    places = flat_places(chosen, (len(grey) - len(chosen)) // 2)
    size = BATCH_VALUES // len(offsets) + 1
    out, gathered = np.empty(len(places)), np.empty((2, size, len(offsets)), np.float32)
    for start in range(0, len(places), size):
        batch = places[start : start + size]
        _gather(grey.ravel(), batch, offsets @ grey.strides, *gathered)
        out[start : start + size] = judge(*gathered[:, : len(batch)])
    return out


def _deviation(grey: NDArray, sigma: float, halo: int) -> NDArray:
    near = trimmed(grey, halo - radius(sigma)).astype(np.float32)
    return np.sqrt(np.abs(gaussian(near * near, sigma) - gaussian(near, sigma) ** 2))


def _coarse(offsets: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """Even offsets, and the templates' `weights` shared out among them."""
    even = offsets[:, None] // 2 * 2 + 2 * np.argwhere(np.ones((2, 2, 2)))
    even = np.unique(even.reshape(-1, 3), axis=0)
    shares = np.maximum(1 - np.abs(even[:, None] - offsets) / 2, 0).prod(2)
    return even[shares.any(1)], shares[shares.any(1)] @ weights


def detector(p: TemplateMatching) -> Detector:
    offsets, covered, plate = templates(p)
    narrow, wide, thick = p.c / 2, (p.b + p.c / 2) / 2, p.c >= LEAST_CURVED_PLATE
    count, dark, half = covered.sum(1), plate.sum(1), len(offsets) // 2
    standard = (dark * covered.T - count * plate.T) / (count * np.sqrt(dark * (count - dark)))
    few, standard = (
        _coarse(offsets, standard / (1 - COARSE_LOSS / p.c)) if thick else (offsets, standard)
    )
    blur = COARSE_SIGMA if thick else 0
    halo = max(int(few.max()) + radius(blur), reach(narrow), radius(wide))
    covered, plate, standard = (
        each[: len(each) // 2].astype(np.float32, order="C")
        for each in (covered.T, plate.T, standard)
    )

    def covariance(sums: NDArray, _: NDArray) -> NDArray:
        return (standard.T @ sums.T).max(0)

    def correlation(sums: NDArray, squares: NDArray) -> NDArray:
        total, in_plate = (sums @ covered).astype(float), sums @ plate
        spread = (count * (squares @ covered) - total**2) * (dark * (count - dark))
        return ((dark * total - count * in_plate) / np.sqrt(np.maximum(spread, 1))).max(1)

    def respond(grey: NDArray) -> NDArray:
        chosen = np.ones(trimmed(grey, halo).shape, bool)
        if p.skip:
            bar = p.threshold * _deviation(grey, wide, halo)
            if thick:
                chosen = (
                    eigenvalues(smoothed(grey, narrow, halo), narrow)[2] > LEAST_CURVATURE * bar
                )
            soft = (gaussian(grey, blur) + 0.5).astype(np.uint8)
            rough = _at(soft, chosen, few[: len(few) // 2], covariance)
            chosen[chosen] = rough > LEAST_COVARIANCE * bar[chosen]
        response = np.zeros(chosen.shape, np.float32)
        response[chosen] = _at(grey, chosen, offsets[:half], correlation)
        return response

    return Detector(respond, p.threshold, halo)
