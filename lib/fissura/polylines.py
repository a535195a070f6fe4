"""Walking along polylines."""

import numpy as np
from numpy.typing import NDArray


def distances_along(polyline: NDArray) -> NDArray:
    return np.r_[0, np.cumsum(np.linalg.norm(np.diff(polyline, axis=0), axis=1))]


def points_at(polyline: NDArray, distances: NDArray) -> NDArray:
    """Distances beyond an end give that end."""
    along = distances_along(polyline)
    return np.column_stack([np.interp(distances, along, axis) for axis in polyline.T])


def even_distances(polyline: NDArray, step: float) -> NDArray:
    """Distances `step` apart, centred on the line, so that each stands for the same length."""
    length = distances_along(polyline)[-1]
    count = max(round(length / step), 1)
    return length / 2 + (np.arange(count) - (count - 1) / 2) * step


def resampled(polylines: list[NDArray], step: float) -> NDArray:
    return np.concatenate([points_at(line, even_distances(line, step)) for line in polylines])


def runs(flags: NDArray) -> list[slice]:
    """The stretches in which `flags` hold."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(*pair) for pair in edges.reshape(-1, 2).tolist()]
