"""The random forest's bank of features."""

import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import trimmed
from fissura.ct.hessian import (
    gaussian,
    hessian,
    radius,
    reach,
    smoothed,
    symmetric_eigenvalues,
)

SCALES = (0.5, 1.0, 1.5, 2.5, 3.5)
# The structure tensor of the gradient at a scale, averaged over a wider one.
TENSOR_SCALES = ((0.5, 1.5), (1.0, 2.5))
PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
COUNT = 1 + 13 * len(SCALES) + 3 * len(TENSOR_SCALES)
HALO = max(reach(SCALES[-1]), *(reach(inner) + radius(outer) for inner, outer in TENSOR_SCALES))
SKEW = 16  # keeps features apart by no power of two, which would crowd them into one cache line


def _gradient(smooth: NDArray) -> list[NDArray]:
    """Twice the gradient; no tree minds the factor."""
    return [
        smooth[2:, 1:-1, 1:-1] - smooth[:-2, 1:-1, 1:-1],
        smooth[1:-1, 2:, 1:-1] - smooth[1:-1, :-2, 1:-1],
        smooth[1:-1, 1:-1, 2:] - smooth[1:-1, 1:-1, :-2],
    ]


def features(grey: NDArray) -> NDArray:
    """(COUNT, voxels + SKEW) for a tile with HALO.

    The grey value; per scale the Gaussian, its difference to the last, its gradient magnitude, its
    Laplacian, and the Hessian's entries and eigenvalues; the structure tensors' eigenvalues.
    """
    own = trimmed(grey, HALO)
    bank = np.empty((COUNT, own.size + SKEW), np.float32)
    rows = iter(bank[:, : own.size])

    def add(*planes: NDArray) -> None:
        for plane in planes:
            next(rows).reshape(own.shape)[...] = plane

    add(last := own)
    for sigma in SCALES:
        smooth = smoothed(grey, sigma, HALO)
        entries, (z, y, x) = hessian(smooth, sigma), _gradient(smooth)
        add(trimmed(smooth, 1), trimmed(smooth, 1) - last, np.sqrt(z * z + y * y + x * x))
        add(entries[:3].sum(0), *entries, *symmetric_eigenvalues(entries))
        last = trimmed(smooth, 1)
    for inner, outer in TENSOR_SCALES:
        slopes = _gradient(smoothed(grey, inner, HALO - radius(outer)))
        tensor = np.stack([gaussian(slopes[a] * slopes[b], outer) for a, b in PAIRS])
        add(*symmetric_eigenvalues(tensor))
    return bank
