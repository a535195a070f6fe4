"""Grouping points by the cube that they fall in."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Large odd numbers: two cubes share a 64-bit key about once in 10^19 pairs.
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def voxel_keys(points: NDArray, size: ArrayLike) -> NDArray:
    return np.floor(points / size).astype(np.int64).view(np.uint64) @ _MIX[: points.shape[1]]


def towards(axes: NDArray, direction: NDArray) -> NDArray:
    """The rows of `axes`, without the signs that an eigensolver takes from the frame."""
    return axes * np.where(axes @ direction[..., None] < 0, -1, 1)


def own_frame(points: NDArray) -> tuple[NDArray, NDArray]:
    """The points' mean, and their principal axes as rows, each turned towards the first point."""
    origin = points.mean(0)
    centred = points - origin
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1]
    return origin, towards(axes, centred[0])


def voxel_groups(points: NDArray, size: float) -> NDArray:
    """Each point's cube, numbered from 0 as they occur. The cubes move and turn with the points."""
    if not len(points):
        return np.empty(0, int)
    origin, axes = own_frame(points)
    keys = voxel_keys((points - origin) @ axes.T + size / 2, size)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return (np.cumsum(np.bincount(first)) - 1)[first][group]


def group_means(values: NDArray, group: NDArray) -> NDArray:
    """The mean row of each group; groups are numbered from 0 without gaps."""
    return (
        np.column_stack([np.bincount(group, column) for column in values.T])
        / np.bincount(group)[:, None]
    )


def split_by(group: NDArray) -> list[NDArray]:
    """The indices of each group's members, in the order of the groups."""
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(group) else []
