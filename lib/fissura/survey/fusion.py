"""From depth maps to one surface: a check across views, then a signed distance volume."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fissura.camera import unit
from fissura.depth import DepthMap, transfer
from fissura.errors import InputError
from fissura.o3d import o3d
from fissura.parallel import mapped, progress
from fissura.surface import Mesh, Surface

# Lengths here are in cells: the size of a depth map's pixel on the surface.
AGREEMENT_CELLS = 1.0
MAX_STEP_CELLS = 5.0  # between neighbouring pixels of one surface; about 79 degrees of slant
MIN_PATCH_PIXELS = 60
MAX_HOLE_PIXELS, HOLE_REACH_PIXELS = 200, 5
TRUNCATION_VOXELS = 3.0
BLOCK_VOXELS = 8
MAX_BLOCKS = 100_000  # about 400 MB and 6 M vertices; a larger structure gets larger voxels
MAX_DEPTH_RATIO = 4  # to a view's median depth; what lies beyond is scenery
MIN_PIECE_VERTICES = 300


@njit(cache=True, nogil=True, error_model="numpy")
def _add_agreeing(
    depth: NDArray, other: NDArray, m: NDArray, tolerance: float, total: NDArray, count: NDArray
) -> None:
    """Where `other` shows the same point, add its estimate of this view's depth."""
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            own = depth[y, x]
            z = (m[2, 0] * x + m[2, 1] * y + m[2, 2]) * own + m[2, 3]
            u = ((m[0, 0] * x + m[0, 1] * y + m[0, 2]) * own + m[0, 3]) / z
            v = ((m[1, 0] * x + m[1, 1] * y + m[1, 2]) * own + m[1, 3]) / z
            if own > 0 and z > 0 and 0 <= u < other.shape[1] - 1 and 0 <= v < other.shape[0] - 1:
                i, j = int(v), int(u)
                top = other[i, j] + (other[i, j + 1] - other[i, j]) * (u - j)
                bottom = other[i + 1, j] + (other[i + 1, j + 1] - other[i + 1, j]) * (u - j)
                gap = top + (bottom - top) * (v - i) - z
                if abs(gap) < tolerance * z:
                    total[y, x] += own + gap
                    count[y, x] += 1


def _without_specks(depth: NDArray, focal: float) -> NDArray:
    cells = np.log(np.where(depth > 0, depth, np.nan)) * focal
    steps = np.fmax(*(np.abs(np.diff(cells, axis=axis, append=np.nan)) for axis in (0, 1)))
    smooth = (depth > 0) & ~(steps > MAX_STEP_CELLS)
    _, patch, sizes, _ = cv2.connectedComponentsWithStats(smooth.astype(np.uint8), connectivity=4)
    return np.where(smooth & (sizes[patch, cv2.CC_STAT_AREA] >= MIN_PATCH_PIXELS), depth, 0)


def _without_pinholes(depth: NDArray, focal: float) -> NDArray:
    """Fill small gaps from the depths round them, where those lie on one surface."""
    known = (depth > 0).astype(np.float32)
    _, hole, sizes, _ = cv2.connectedComponentsWithStats((depth == 0).astype(np.uint8))
    size = (2 * HOLE_REACH_PIXELS + 1,) * 2
    share, total = (cv2.GaussianBlur(image, size, 0) for image in (known, depth))
    window = np.ones(size, np.uint8)
    spread = cv2.dilate(depth, window) - cv2.erode(np.where(depth > 0, depth, np.inf), window)
    mean = total / np.maximum(share, 1e-6)
    fill = (depth == 0) & (sizes[hole, cv2.CC_STAT_AREA] <= MAX_HOLE_PIXELS) & (share > 0.02)
    return np.where(fill & (spread < 1.5 * size[0] * mean / focal), mean, depth)


def checked(own: DepthMap, others: list[DepthMap]) -> DepthMap:
    """Only the depths that other views confirm, averaged with theirs."""
    total, count = own.depth.copy(), np.ones_like(own.depth)
    for other in others:
        matrix = transfer(own.view, own.pinhole, other.view, other.pinhole)
        tolerance = AGREEMENT_CELLS / other.pinhole.focal
        _add_agreeing(own.depth, other.depth, matrix, tolerance, total, count)
    depth = np.where(count > 1, total / count, 0)
    if depth.any():
        depth[depth > MAX_DEPTH_RATIO * np.median(depth[depth > 0])] = 0
    focal = own.pinhole.focal
    depth = _without_pinholes(_without_specks(depth, focal), focal)
    # A matching window drags the surface a little past its edge.
    return replace(own, depth=depth * (cv2.erode(depth, np.ones((3, 3), np.uint8)) > 0))


def _sparse_points(depths: DepthMap) -> NDArray:
    local = (depths.pinhole.rays() * depths.depth[..., None])[::4, ::4]
    return local[local[..., 2] > 0] @ depths.view.rotation + depths.view.centre


def _voxel_and_blocks(samples: list[NDArray], cell: float) -> tuple[float, int]:
    voxel = cell
    while True:
        blocks = np.concatenate([np.floor(s / (voxel * BLOCK_VOXELS)).astype(int) for s in samples])
        count = len(np.unique(blocks @ [1, 2**21, 2**42]))
        if count <= MAX_BLOCKS:
            return voxel, count
        voxel *= 1.05 * np.sqrt(count / MAX_BLOCKS)


def _integrate(grid: Any, depths: DepthMap, origin: NDArray, voxel: float) -> None:
    """The volume is about `origin` and in voxels, so that float32 serves any frame and unit."""
    # Open3D reads the nearest pixel, which would leave steps on a slanted surface.
    known = cv2.resize((depths.depth > 0).astype(np.float32), None, fx=2, fy=2) > 0.999
    depth = cv2.resize(depths.depth / np.float32(voxel), None, fx=2, fy=2) * known
    if not depth[::4, ::4].any():
        return
    intrinsic = np.array([[2, 0, 1], [0, 2, 1], [0, 0, 1]]) @ depths.pinhole.matrix
    extrinsic = np.eye(4)
    extrinsic[:3] = np.c_[depths.view.rotation, depths.view.local(origin) / voxel]
    image = o3d.t.geometry.Image(o3d.core.Tensor(depth))
    camera = o3d.core.Tensor(intrinsic), o3d.core.Tensor(extrinsic)
    limits = 1.0, float(depth.max()) + 1, TRUNCATION_VOXELS
    grid.integrate(
        grid.compute_unique_block_coordinates(image, *camera, *limits), image, *camera, *limits
    )


def _large_pieces(vertices: NDArray, triangles: NDArray) -> tuple[NDArray, NDArray]:
    """The vertices to keep, in an order that no thread's timing affects, and their triangles."""
    edges = (triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    graph = coo_array((np.ones(len(edges[0]), bool), edges), (len(vertices),) * 2)
    piece = connected_components(graph, directed=False)[1]
    keep = np.flatnonzero(np.bincount(piece)[piece] >= MIN_PIECE_VERTICES)
    keep = keep[np.lexsort(vertices[keep].T)]
    number = np.full(len(vertices), -1, np.int32)
    number[keep] = np.arange(len(keep))
    triangles = number[triangles]
    return keep, triangles[triangles[:, 0] >= 0]


def fuse(read: Callable[[int], DepthMap], count: int) -> Surface:
    """Fuse the depth maps that `read` gives by number. Few are in memory at once."""
    read = lru_cache(32)(read)

    @lru_cache(32)
    def confirmed(number: int) -> DepthMap:
        return checked(read(number), [read(other) for other in read(number).neighbours])

    samples, cells = [], []
    for depths in mapped(confirmed, range(count), "Checking depths"):
        if depths.depth.any():
            samples.append(_sparse_points(depths))
            cells.append(np.median(depths.depth[depths.depth > 0]) / depths.pinhole.focal)
    failure = InputError(
        "Stereo found no surface that two photos agree on. Take sharper photos with more overlap, "
        "or give 'cameras' and a 'surface'."
    )
    if not samples:
        raise failure
    origin = read(0).view.centre
    voxel, blocks = _voxel_and_blocks([s - origin for s in samples], float(np.median(cells)))
    grid = o3d.t.geometry.VoxelBlockGrid(
        ("tsdf", "weight"), (o3d.core.float32,) * 2, (1, 1), 1.0, BLOCK_VOXELS, 2 * blocks + 1000
    )
    for depths in progress(mapped(confirmed, range(count), "Checking depths"), count, "Fusing"):
        _integrate(grid, depths, origin, voxel)
    mesh = grid.extract_triangle_mesh(weight_threshold=0.5)
    del grid, samples
    vertices = mesh.vertex.positions.numpy()
    keep, triangles = _large_pieces(vertices, mesh.triangle.indices.numpy())
    if not len(keep):
        raise failure
    points = vertices[keep].astype(float) * voxel + origin
    return Surface(points, unit(mesh.vertex.normals.numpy()[keep]), Mesh(points, triangles), 0.0)
