"""Points merged by the cube that they fall in. Apart from `voxels`, as it needs numba."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fissura.voxels import MIX, own_frame

FRAME_POINTS, BLOCK_CUBES = 200_000, 8


@njit(cache=True, nogil=True)
def _numbered(
    points: NDArray, origin: NDArray, axes: NDArray, size: float, mix: NDArray
) -> NDArray:
    """Through a hash table that is never more than half full."""
    group, count, bits = np.empty(len(points), np.int32), 0, 10
    keys, slots = np.empty(1 << bits, np.uint64), np.full(1 << bits, -1, np.int32)
    for i in range(len(points)):
        key = np.uint64(0)
        for a in range(len(axes)):
            along = size / 2
            for b in range(len(axes)):
                along += (points[i, b] - origin[b]) * axes[a, b]
            key += np.uint64(np.int64(np.floor(along / size))) * mix[a]
        if 2 * count >= len(slots):
            bits += 2
            keys, slots = np.concatenate((keys, keys, keys, keys)), np.full(1 << bits, -1, np.int32)
            for number in range(count):
                slots[_slot(keys, slots, keys[number], bits)] = number
        slot = _slot(keys, slots, key, bits)
        if slots[slot] < 0:
            keys[count], slots[slot] = key, count
            count += 1
        group[i] = slots[slot]
    return group


@njit(inline="always")
def _slot(keys: NDArray, slots: NDArray, key: np.uint64, bits: int) -> int:
    slot = np.int64(key >> np.uint64(64 - bits))
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) % len(slots)
    return int(slot)


def voxel_groups(points: NDArray, size: float) -> NDArray:
    """Each point's cube, numbered from 0 as they occur. The cubes move and turn with the points."""
    if not len(points):
        return np.empty(0, int)
    origin, axes = own_frame(points[:: len(points) // FRAME_POINTS + 1])
    return _numbered(
        np.ascontiguousarray(points, float),
        origin.astype(float),
        np.ascontiguousarray(axes, float),
        float(size),
        MIX,
    )


@njit(cache=True, nogil=True)
def _means(values: NDArray, group: NDArray, count: int) -> NDArray:
    sums, sizes = np.zeros((count, values.shape[1])), np.zeros((count, 1))
    for i, own in enumerate(group):
        sizes[own, 0] += 1
        for axis in range(values.shape[1]):
            sums[own, axis] += (
                np.float64(values[i, axis]) - values[0, axis]
            )  # site coordinates keep their digits
    return sums / sizes


def group_means(values: NDArray, group: NDArray) -> NDArray:
    """The mean row of each group; groups are numbered from 0 without gaps."""
    if not len(group):
        return np.empty((0, values.shape[1]))
    rows = np.ascontiguousarray(values, np.result_type(values, np.float32))
    return _means(rows, group.astype(np.int32, copy=False), int(group.max()) + 1) + rows[0]


@njit(cache=True, nogil=True)
def _sorted_by(values: NDArray, group: NDArray, starts: NDArray) -> NDArray:
    ordered, places = np.empty_like(values), starts.copy()
    for i, own in enumerate(group):
        for axis in range(values.shape[1]):
            ordered[places[own], axis] = values[i, axis]
        places[own] += 1
    return ordered


def in_neighbourhoods(points: NDArray, size: float, *more: NDArray) -> list[NDArray]:
    """The points, and `more` rows of theirs, cube after cube. The first stays the first."""
    group = voxel_groups(points, size)
    sizes = np.bincount(group)
    order = np.argsort(voxel_groups(group_means(points, group), BLOCK_CUBES * size), kind="stable")
    starts = (np.cumsum(sizes[order]) - sizes[order])[np.argsort(order)]
    return [_sorted_by(np.ascontiguousarray(each), group, starts) for each in (points, *more)]
