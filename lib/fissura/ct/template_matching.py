"""Template matching: the best normalised cross-correlation with a dark plate, over directions."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import flat_places, trimmed
from fissura.ct.detector import Detector
from fissura.ct.hessian import eigenvalues, gaussian, radius, reach, smoothed
from fissura.ct.sphere import frames
from fissura.scan_config import TemplateMatching

BATCH = 192
# With `skip`, two cheaper tests come first. Where a plate correlates at C, the curvature and the
# covariance with the plate exceed these, times C, times a rough local deviation.
LEAST_CURVATURE, LEAST_COVARIANCE = 0.135, 0.85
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


def _deviation(grey: NDArray, sigma: float, halo: int) -> NDArray:
    near = trimmed(grey, halo - radius(sigma)).astype(np.float32)
    return np.sqrt(np.abs(gaussian(near * near, sigma) - gaussian(near, sigma) ** 2))


def detector(p: TemplateMatching) -> Detector:
    offsets, covered, plate = templates(p)
    narrow, wide = p.c / 2, (p.b + p.c / 2) / 2
    halo = max(int(offsets.max()), reach(narrow), radius(wide))
    count, dark, half = covered.sum(1), plate.sum(1), len(offsets) // 2
    standard = (dark * covered.T - count * plate.T) / (count * np.sqrt(dark * (count - dark)))
    covered, plate, standard = (
        each[:half].astype(np.float32, order="C") for each in (covered.T, plate.T, standard)
    )

    def correlation(sums: NDArray, squares: NDArray) -> NDArray:
        total, in_plate = (sums @ covered).astype(float), sums @ plate
        spread = (count * (squares @ covered) - total**2) * (dark * (count - dark))
        return ((dark * total - count * in_plate) / np.sqrt(np.maximum(spread, 1))).max(1)

    def respond(grey: NDArray) -> NDArray:
        bar = p.threshold * _deviation(grey, wide, halo)
        curvature = eigenvalues(smoothed(grey, narrow, halo), narrow)[2]
        chosen = (curvature > LEAST_CURVATURE * bar) | (not p.skip or p.c < LEAST_CURVED_PLATE)
        places, steps, bars = flat_places(chosen, halo), offsets[:half] @ grey.strides, bar[chosen]
        best, gathered = np.zeros(len(places)), np.empty((2, BATCH, half), np.float32)
        for start in range(0, len(places), BATCH):
            batch = np.arange(start, min(start + BATCH, len(places)))
            _gather(grey.ravel(), places[batch], steps, *gathered)
            kept = batch - start
            if p.skip:
                covariance = (gathered[0, : len(batch)] @ standard).max(1)
                kept = kept[covariance > LEAST_COVARIANCE * bars[batch]]
            best[start + kept] = correlation(*gathered[:, kept])
        response = np.zeros(chosen.shape, np.float32)
        response[chosen] = best
        return response

    return Detector(respond, p.threshold, halo)
