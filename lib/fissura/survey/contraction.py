"""Laplacian contraction of a crack's points (equation 2 of the photo paper)."""

import logging

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

log = logging.getLogger(__name__)

ITERATIONS = 3
FIRST_CONTRACTION, CONTRACTION_GROWTH = 2.0, 2.0
MAX_ATTRACTION = 16.0


def laplacian(points: NDArray, radius: float) -> sparse.csr_array:
    """L, such that L P leads from each point to the mean of its neighbours within `radius`.

    The band is flat, so a cotangent Laplacian would vanish on it; this one pulls its edges in.
    """
    a, b = KDTree(points).query_pairs(radius, output_type="ndarray").T
    links = sparse.csr_array((np.ones(2 * len(a)), (np.r_[a, b], np.r_[b, a])), (len(points),) * 2)
    degree = links.sum(1)
    return sparse.diags_array(1 / np.maximum(degree, 1)) @ links - sparse.diags_array(
        1.0 * (degree > 0)
    )


def solve(
    operator: sparse.csr_array, points: NDArray, contraction: float, attraction: NDArray
) -> NDArray:
    """argmin over P' of |W_L L P'|^2 + sum_i W_H,i^2 |p'_i - p_i|^2, by its normal equations."""
    system = contraction**2 * (operator.T @ operator) + sparse.diags_array(attraction**2)
    factors = splu(
        system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return factors.solve(attraction[:, None] ** 2 * points)


def contract(points: NDArray, radius: float) -> NDArray:
    """The points, drawn onto their medial axis, or as far as they got if the solver fails."""
    operator = laplacian(points, radius)
    links = operator.tocoo()

    def neighbourhood(current: NDArray) -> NDArray:
        squared = ((current[links.row] - current[links.col]) ** 2).sum(1)
        return np.bincount(links.row, squared, len(points)) + 1e-6 * radius**2

    original = neighbourhood(points)
    for iteration in range(ITERATIONS):
        # A point whose neighbourhood has collapsed holds on harder, which keeps the shape.
        attraction = np.clip(np.sqrt(original / neighbourhood(points)), 1, MAX_ATTRACTION)
        try:
            moved = solve(
                operator, points, FIRST_CONTRACTION * CONTRACTION_GROWTH**iteration, attraction
            )
            points = np.asarray_chkfinite(moved)
        except (RuntimeError, ValueError, MemoryError) as error:
            log.warning(
                "A crack's contraction stopped early (%s); its centre line is rougher", error
            )
            break
    return points
