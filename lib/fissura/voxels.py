"""Grouping points by the cube that they fall in."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Large odd numbers: two cubes share a 64-bit key about once in 10^19 pairs.
MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def voxel_keys(points: NDArray, size: ArrayLike) -> NDArray:
    return np.floor(points / size).astype(np.int64).view(np.uint64) @ MIX[: points.shape[1]]


def towards(axes: NDArray, direction: NDArray) -> NDArray:
    """The rows of `axes`, without the signs that an eigensolver takes from the frame."""
    return axes * np.where(axes @ direction[..., None] < 0, -1, 1)


def own_frame(points: NDArray) -> tuple[NDArray, NDArray]:
    """The points' mean, and their principal axes as rows, each turned towards the first point."""
    origin = points.mean(0)
    centred = points - origin
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1]
    return origin, towards(axes, centred[0])


def split_by(group: NDArray) -> list[NDArray]:
    """The indices of each group's members, in the order of the groups."""
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(group) else []
