"""A mesh through a cloud's points, for rays to hit. Unlike a fitted one, it closes no opening."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.parallel import for_each
from fissura.surface import Mesh
from fissura.voxels import towards

EVEN_NEIGHBOURS, POINTS_PER_TASK = 16, 10_000
FLAT_NOISES = 1.6  # a neighbourhood this much more uneven than the median is not flat
MAX_COTANGENT = 40  # a thinner sliver lies along the cloud's border
SHARP_COSINE = np.cos(np.radians(40))
MAX_EDGE_SHIFT = 0.8  # of the side's length, from its middle to the restored edge


class Facets(NamedTuple):
    points: NDArray  # with less noise
    normals: NDArray
    flat: NDArray  # whether a point lies on a flat neighbourhood, whose normal it then has
    blended: NDArray  # each point's own neighbourhood's axes, the normal first
    noise: float


def facets(points: NDArray, near: NDArray) -> Facets:
    """Beside an edge, a point takes the plane of a neighbour that lies wholly on its face."""

    def fitted(start: int) -> None:
        rows = np.s_[start : start + POINTS_PER_TASK]
        around = points.take(near[rows], axis=0)
        middles[rows] = np.einsum("ijk->ik", around) / near.shape[1]
        around -= middles[rows, None]
        spread[rows], own = np.linalg.eigh(around.swapaxes(1, 2) @ around)
        axes[rows] = towards(own.swapaxes(1, 2), around[:, 0]).swapaxes(1, 2)

    middles, spread, axes = (
        np.empty_like(points),
        np.empty_like(points),
        np.empty((len(points), 3, 3)),
    )
    for_each(fitted, range(0, len(points), POINTS_PER_TASK), "Fitting normals")
    unevenness = np.sqrt(np.maximum(spread[:, 0], 0) / near.shape[1])
    noise = float(np.median(unevenness))
    bound = max(noise, 1e-3 * float(np.sqrt(np.median(spread[:, 2]) / near.shape[1])))

    plane, level = np.arange(len(points)), unevenness < FLAT_NOISES * bound
    rough = np.flatnonzero(~level)
    others = near[rough]
    off = np.abs(((points[rough, None] - middles[others]) * axes[others, :, 0]).sum(2))
    off = np.where(level[others], off, np.inf)
    fits = off.min(1, initial=np.inf) < 3 * bound
    plane[rough[fits]] = others[fits, off[fits].argmin(1)]
    normals, flat = axes[plane, :, 0], level[plane]
    heights = ((points - middles[plane]) * normals).sum(1) * flat
    return Facets(points - heights[:, None] * normals, normals, flat, axes, noise)


@njit(cache=True, nogil=True)
def _umbrellas(points: NDArray, near: NDArray, axes: NDArray, longest: float) -> NDArray:
    """Each point's Delaunay triangles in its own tangent plane, unless a neighbour gave them."""
    count = near.shape[1]
    out, made = np.empty((4 * len(points) + count, 3), np.int32), 0
    first = np.zeros(len(points) + 1, np.int64)
    x, y, usable = np.empty(count), np.empty(count), np.empty(count, np.bool_)
    for i in range(len(points)):
        if made + count > len(out):
            out = np.concatenate((out, out))
        for k in range(1, count):
            x[k] = y[k] = square = 0.0
            for axis in range(3):
                step = points[near[i, k], axis] - points[i, axis]
                x[k], y[k] = x[k] + step * axes[i, axis, 1], y[k] + step * axes[i, axis, 2]
                square += step * step
            usable[k] = 0 < square < longest**2 and x[k] ** 2 + y[k] ** 2 > 0.1 * square
        for a in range(1, count):
            # The empty circle through the point, `a` and a neighbour on the left, if there is one.
            b, left, right = 0, np.inf, -np.inf
            for k in range(1, count if usable[a] else 0):
                side = x[a] * y[k] - y[a] * x[k]
                ahead = x[k] * (x[k] - x[a]) + y[k] * (y[k] - y[a])
                if not usable[k] or k == a:
                    continue
                if abs(side) <= 1e-6 * abs(ahead):
                    right = np.inf if ahead < 0 else right
                elif side > 0 and ahead / side < left:
                    b, left = k, ahead / side
                elif side < 0:
                    right = max(right, ahead / side)
            if b and right <= left + 1e-6 and abs(left) < MAX_COTANGENT:
                p, q = near[i, a], near[i, b]
                known = False
                for earlier, other in ((p, q), (q, p)):
                    for t in range(first[earlier], first[earlier + 1] if earlier < i else 0):
                        known |= (out[t, 1] == i and out[t, 2] == other) or (
                            out[t, 2] == i and out[t, 1] == other
                        )
                if not known:
                    out[made, 0], out[made, 1], out[made, 2] = i, p, q
                    made += 1
        first[i + 1] = made
    return out[:made]


def _sharpened(of: Facets, triangles: NDArray) -> Mesh:
    """A triangle between two flat faces cuts their edge off. Its sides bend out to that edge."""
    a, b = triangles, np.roll(triangles, -1, 1)
    normals = of.normals.astype(np.float32)
    corners = normals.take(triangles, axis=0)
    cosine = np.einsum("ijk,ijk->ij", corners, np.roll(corners, -1, 1))
    sharp = of.flat[a] & of.flat[b] & (np.abs(cosine) < SHARP_COSINE)
    split = sharp.any(1)
    a, b, sharp = a[split], b[split], sharp[split, :, None]
    cosine = np.where(sharp, cosine[split, :, None], 0)
    half = (of.points[b] - of.points[a]) / 2
    to_a, to_b = (
        sign * (half * of.normals[end]).sum(2, keepdims=True) for sign, end in ((-1, a), (1, b))
    )
    shift = (to_a - cosine * to_b) * of.normals[a] + (to_b - cosine * to_a) * of.normals[b]
    shift /= 1 - cosine**2
    near = np.linalg.norm(shift, axis=2) < 2 * MAX_EDGE_SHIFT * np.linalg.norm(half, axis=2)
    middles = of.points[a] + half + shift * (sharp & near[..., None])
    new = len(of.points) + np.arange(a.size).reshape(-1, 3)
    corners = np.stack([a, new, np.roll(new, 1, 1)], axis=2).reshape(-1, 3)
    return Mesh(
        np.r_[of.points, middles.reshape(-1, 3)],
        np.concatenate([triangles[~split], corners, new], dtype=np.int32),
    )


def mesh_through(of: Facets, near: NDArray, longest: float) -> Mesh:
    """`near` are each point's nearest, itself first. No triangle has a side over `longest`."""
    return _sharpened(of, _umbrellas(of.points, near, of.blended, longest))


def neighbours(points: NDArray, count: int, ring: int) -> tuple[NDArray, NDArray]:
    """Each point's `count` nearest, itself first, and its distance to the one numbered `ring`."""
    index, count = KDTree(points, balanced_tree=False), min(count, len(points))
    near, radii = np.empty((len(points), count), np.int32), np.empty(len(points))

    def find(start: int) -> None:
        rows = np.s_[start : start + POINTS_PER_TASK]
        distances, near[rows] = index.query(points[rows], np.arange(count) + 1)
        radii[rows] = distances[:, min(ring, count - 1)]

    for_each(find, range(0, len(points), POINTS_PER_TASK), "Finding neighbours")
    return near, radii


def mesh_of_points(points: NDArray, normals: NDArray, spacing: float) -> NDArray:
    """The triangles between evenly spread points whose normals are known."""
    local = points - points[0]
    near = neighbours(local, EVEN_NEIGHBOURS, 0)[0]
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)]))
    return _umbrellas(
        local, near, np.stack([normals, first, np.cross(normals, first)], -1), 4 * spacing
    )
