"""The sheet filter: S = λ3 g(λ1, λ3) g(λ2, λ3) where λ3 > 0."""

import numba
import numpy as np
from numba import float32 as f32
from numpy.typing import NDArray

from fissura.ct.detector import Detector
from fissura.ct.hessian import eigenvalues, reach, smoothed
from fissura.scan_config import Sheet

TINY = 1e-6  # in place of zero, whose power takes a slow path


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _factors(first: NDArray, second: NDArray, third: NDArray, rho: float) -> None:
    """Overwrites λ1 with the product of both g before their power, and λ3 with max(λ3, 0)."""
    for i in range(len(third)):
        a, b = first[i] / third[i], second[i] / third[i]
        both = (f32(1) - (rho * a if a > 0 else -a)) * (f32(1) - (rho * b if b > 0 else -b))
        first[i] = both if both > f32(TINY) else f32(TINY)
        third[i] = third[i] if third[i] > 0 else f32(0)


def sheetness(roots: NDArray, delta: float, rho: float) -> NDArray:
    """From eigenvalues (3, ...), which it overwrites."""
    _factors(*roots.reshape(3, -1), np.float32(rho))
    return np.multiply(np.power(roots[0], delta, out=roots[0]), roots[2], out=roots[0])


def detector(p: Sheet) -> Detector:
    def respond(grey: NDArray) -> NDArray:
        roots = eigenvalues(smoothed(grey, p.sigma, reach(p.sigma)), p.sigma)
        return sheetness(roots, p.delta, p.rho)

    return Detector(respond, p.threshold, reach(p.sigma))
