"""The plate form of the Frangi filter: the greatest E over a range of scales, in 8 bits."""

from functools import reduce

import numba
import numpy as np
from numba import float32 as f32
from numpy.typing import NDArray

from fissura.ct.blocks import Volume, sweep
from fissura.ct.detector import Detector, Statistics
from fissura.ct.hessian import eigenvalues, greatest_norm, reach, smoothed
from fissura.scan_config import Frangi

SCALE_STEP = 0.5
FLOOR = -60.0  # of an exponent; lower ones give subnormal numbers, which are slow


def scales(p: Frangi) -> list[float]:
    steps = int(np.ceil((p.sigma_max - p.sigma_min) / SCALE_STEP))
    return np.linspace(p.sigma_min, p.sigma_max, steps + 1).tolist()


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _exponents(
    first: NDArray, second: NDArray, third: NDArray, alpha: float, beta: float, eta: float
) -> None:
    """Overwrites λ1 with -QA²/α - QB²/β, and λ2 with -R²/η, or with 0 unless λ3 > 0."""
    for i in range(len(third)):
        a, b, c = first[i] * first[i], second[i] * second[i], third[i] * third[i]
        shape = -b / (c * alpha) - a / (abs(second[i] * third[i]) * beta + f32(1e-30))
        strength = -(a + b + c) / eta
        first[i] = shape if shape > f32(FLOOR) else f32(FLOOR)
        strength = strength if strength > f32(FLOOR) else f32(FLOOR)
        second[i] = strength if third[i] > 0 else f32(0)


def plateness(roots: NDArray, alpha: float, beta: float, eta: float) -> NDArray:
    """E, from eigenvalues (3, ...), which it overwrites."""
    _exponents(*roots.reshape(3, -1), *np.array([alpha, beta, eta or 1], np.float32))
    shape, weak = np.exp(roots[:2], out=roots[:2])
    return np.multiply(shape, np.subtract(1, weak, out=weak), out=shape)


def _filtered(grey: NDArray, p: Frangi, etas: list[float]) -> NDArray:
    each = (
        plateness(eigenvalues(smoothed(grey, s, reach(p.sigma_max)), s), p.alpha, p.beta, eta)
        for s, eta in zip(scales(p), etas, strict=True)
    )
    return reduce(np.maximum, each)


def statistics(volume: Volume, p: Frangi, block: int) -> Statistics:
    """η at each scale, then the greatest F, which becomes 255."""
    halo = reach(p.sigma_max)

    def norms(grey: NDArray, _: object) -> list[float]:
        return [greatest_norm(smoothed(grey, s, halo), s) for s in scales(p)]

    etas = np.max([each for _, each in sweep(volume, norms, halo, block)], axis=0).tolist()
    peaks = sweep(volume, lambda grey, _: float(_filtered(grey, p, etas).max()), halo, block)
    return [*etas, max(peak for _, peak in peaks)]


def detector(p: Frangi, statistics: Statistics) -> Detector:
    *etas, peak = statistics
    threshold = p.threshold / 255 * (peak or 1)
    return Detector(lambda grey: _filtered(grey, p, etas), threshold, reach(p.sigma_max))
