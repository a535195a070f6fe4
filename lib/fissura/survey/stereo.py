"""Multi-view stereo on a CPU: a depth map per photo, coarse to fine from the sparse points."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pycolmap
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.spatial import KDTree

from fissura.camera import Lens, View, pixel_grid, unit
from fissura.config import Stereo
from fissura.depth import DepthMap, Pinhole, transfer
from fissura.formats.colmap import views_of
from fissura.formats.images import read_photo
from fissura.parallel import WHOLE, Part, mapped, share
from fissura.survey.patchmatch import STEP, WORST, packed, sweep

FULL_SIZE_BELOW_PX = 1200  # larger photos are matched at this size, or at half their own
COARSEST_PX = 300
MAX_TANGENT = 1.5  # of the half field that a fisheye photo keeps when it is straightened
CHECKED_NEIGHBOURS = 8
COVERED = 0.85
MIN_TIE_POINTS = 8
NOISE_GREY = 1.5  # contrast below this is not amplified
MAX_COST = 0.6  # of a depth that is kept; see patchmatch.WORST
# Per pass, the random changes that each cell tries, as (pixels of parallax, slant).
COARSEST_PASSES = [[(20, 0.3), (5, 1), (0.5, 1), (0.5, 0.3)]] * 4
MIDDLE_PASSES = [[(3, 0.3), (0.3, 0.4)], [(0.3, 0.2)]]
FINEST_PASSES: list[list[tuple[float, float]]] = [[]]


def _tie_points(model: pycolmap.Reconstruction, views: list[View]) -> tuple[NDArray, csr_array]:
    """The sparse points, and which views see which."""
    index = {view.name: number for number, view in enumerate(views)}
    row_of = {number: index[model.image(number).name] for number in model.reg_image_ids()}
    points = list(model.points3D.values())
    seen = [(row_of[e.image_id], n) for n, point in enumerate(points) for e in point.track.elements]
    table = coo_array((np.ones(len(seen)), np.transpose(seen)), (len(views), len(points)))
    return np.array([point.xyz for point in points]), table.tocsr()


def _ranked_neighbours(
    views: list[View], points: NDArray, seen: csr_array, count: int
) -> list[list[int]]:
    """By shared points, each worth most at a clear but small angle and a like resolution.

    A point counts less once a chosen neighbour has it, so that together they cover the photo.
    """
    centres = np.array([view.centre for view in views])
    focals = np.array([view.lens.focal_px for view in views])
    by_point = seen.T.tocsr()
    ranked = []
    for number in range(len(views)):
        own = seen[[number]].indices
        point, other = by_point[own].nonzero()
        here, there = (points[own[point]] - centres[view] for view in (number, other))
        angle = np.degrees(np.arccos(np.clip((unit(here) * unit(there)).sum(1), -1, 1)))
        ratio = np.linalg.norm(here, axis=1) / np.linalg.norm(there, axis=1)
        ratio *= focals[other] / focals[number]
        worth = (
            np.interp(angle, [1, 10, 30, 70], [0, 1, 1, 0.05]) * np.minimum(ratio, 1 / ratio) ** 2
        )
        chosen: list[int] = []
        need = np.ones(len(own))
        while len(chosen) < count and (score := np.bincount(other, worth * need[point], 1)).any():
            chosen.append(int(score.argmax()))
            taken = other == chosen[-1]
            need[point[taken]] *= 1 - COVERED * worth[taken]
            worth[taken] = 0
        ranked.append(chosen)
    return ranked


@lru_cache(4)
def _straightening(lens: Lens, max_size_px: int) -> tuple[Pinhole, tuple[int, int], NDArray]:
    """A pinhole that covers the lens's field, the size to decode at, and the map between them."""
    longest = max(lens.size)
    scale = min(max_size_px, max(longest / 2, min(longest, FULL_SIZE_BELOW_PX))) / longest
    size = (round(lens.width * scale), round(lens.height * scale))
    tangents = lens.field[:, :2] / np.maximum(lens.field[:, 2:], 1e-6)
    low, high = np.maximum(tangents.min(0), -MAX_TANGENT), np.minimum(tangents.max(0), MAX_TANGENT)
    focal = lens.focal_px * scale
    columns, rows = np.ceil((high - low) * focal).astype(int).tolist()
    pinhole = Pinhole(focal, tuple((-low * focal).tolist()), (rows, columns))
    where = lens.project(pinhole.rays()) * np.divide(size, lens.size) - 0.5
    return pinhole, size, np.nan_to_num(where, nan=-9).astype(np.float32)


def _normalised(grey: NDArray) -> NDArray:
    """Even local contrast, so that faint texture survives 8 bits and strong edges do not rule."""
    detail = cv2.GaussianBlur(grey, (0, 0), 0.6) - cv2.GaussianBlur(grey, (0, 0), 3)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 2) + NOISE_GREY**2)
    return packed(np.clip(128.5 + 45 * detail / contrast, 0, 255).astype(np.uint8))


def _pyramid(
    folder: Path, view: View, max_size_px: int, levels: int
) -> list[tuple[Pinhole, NDArray]]:
    """Coarsest first."""
    pinhole, size, where = _straightening(view.lens, max_size_px)
    grey = read_photo(folder / view.name, grey=True, size=size).astype(np.float32)
    grey = cv2.remap(grey, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    pyramid = []
    for _ in range(levels):
        pyramid.append((pinhole, _normalised(grey)))
        pinhole, grey = pinhole.halved(), cv2.pyrDown(grey)
    return pyramid[::-1]


def _first_planes(pinhole: Pinhole, local: NDArray) -> NDArray:
    """Each cell starts square-on, at the depth of the nearest sparse point."""
    pixels = (local / local[:, 2:] @ pinhole.matrix.T)[:, :2]
    cells = pixel_grid(*(np.arange(0, size, STEP) for size in pinhole.shape[::-1]))
    planes = np.zeros((*cells.shape[:2], 3), np.float32)
    planes[..., 0] = 1 / local[KDTree(pixels).query(cells)[1], 2]
    return planes


def _finer_planes(planes: NDArray, shape: tuple[int, int]) -> NDArray:
    slopes = [cv2.medianBlur(planes[..., axis] / 2, 5) for axis in (1, 2)]
    fine = np.dstack([cv2.medianBlur(planes[..., 0].copy(), 3), *slopes]).repeat(2, 0).repeat(2, 1)
    fine[:, 1::2, 0] += STEP * fine[:, 1::2, 1]
    fine[1::2, :, 0] += STEP * fine[1::2, :, 2]
    return np.ascontiguousarray(fine[: shape[0], : shape[1]])


def _estimate(
    views: list[View], pyramids: list[list[tuple[Pinhole, NDArray]]], sparse: NDArray
) -> NDArray:
    """The depths of the first view from the others."""
    local = views[0].local(sparse)
    local = local[local[:, 2] > 0]
    far, typical, near = np.percentile(1 / local[:, 2], [0.5, 50, 99.5])
    limits = np.array([0.6 * far, 1.6 * near], np.float32)
    planes = _first_planes(pyramids[0][0][0], local)
    middle = [MIDDLE_PASSES] * (len(pyramids[0]) - 2)
    for level, passes in enumerate([COARSEST_PASSES, *middle, FINEST_PASSES]):
        pinholes, pictures = zip(*(pyramid[level] for pyramid in pyramids), strict=True)
        images = np.zeros((len(views), *np.max([p.shape for p in pictures], 0)), np.uint32)
        for image, picture in zip(images, pictures, strict=True):
            image[: picture.shape[0], : picture.shape[1]] = picture
        sources = np.array(
            [transfer(views[0], pinholes[0], *s) for s in zip(views[1:], pinholes[1:], strict=True)]
        )
        baseline = np.mean([np.linalg.norm(view.centre - views[0].centre) for view in views[1:]])
        pixel, slope = (np.float32(value / pinholes[0].focal) for value in (1 / baseline, typical))
        if level:
            planes = _finer_planes(planes, pinholes[0].halved().shape)
        costs = np.full(planes.shape[:2], WORST)
        for number, guesses in enumerate(passes):
            tries = np.array(guesses, np.float32).reshape(-1, 2)
            sweep(images, sources, planes, costs, limits, pixel, slope, 1 - number % 2 * 2, tries)
    inverse = cv2.medianBlur(planes[..., 0].copy(), 3)
    known = (cv2.medianBlur(costs, 3) < MAX_COST) & (inverse > limits[0])
    return np.divide(1, inverse, out=np.zeros_like(inverse), where=known)


def depth_maps(
    model: pycolmap.Reconstruction,
    folder: Path,
    settings: Stereo,
    skews: dict[str, float] | None = None,
    part: Part = WHOLE,
) -> Iterator[DepthMap]:
    """One for each oriented photo, in the order of their names."""
    views = views_of(model, skews)
    points, seen = _tie_points(model, views)
    ranked = _ranked_neighbours(views, points, seen, max(settings.neighbours, CHECKED_NEIGHBOURS))
    longest = max(_straightening(views[0].lens, settings.max_size_px)[0].shape)
    levels = max(1 + int(np.ceil(np.log2(longest / COARSEST_PX))), 2)

    @lru_cache(32)
    def pyramid(number: int) -> list[tuple[Pinhole, NDArray]]:
        return _pyramid(folder, views[number], settings.max_size_px, levels)

    def estimate(number: int) -> DepthMap:
        group = [number, *ranked[number][: settings.neighbours]]
        grid = pyramid(number)[-1][0].halved()
        sparse = points[seen[[number]].indices]
        depth = np.zeros(grid.shape, np.float32)
        if len(group) > 1 and len(sparse) >= MIN_TIE_POINTS:
            depth = _estimate([views[n] for n in group], [pyramid(n) for n in group], sparse)
        return DepthMap(views[number], grid, depth, ranked[number])

    return mapped(estimate, share(range(len(views)), part), "Stereo")
