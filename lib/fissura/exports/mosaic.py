"""A part of a face as the photos show it, square-on and at true size."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn
from scipy.spatial import KDTree

from fissura.camera import View, pixel_grid
from fissura.formats.images import read_photo
from fissura.parallel import mapped
from fissura.survey.faces import Face
from fissura.survey.sketch import Sketch

CELL_TEXELS = 6  # heights and the choice of photo are taken this far apart
FEATHER_CELLS = 2.0
SEAM_REACH = 0.3  # of the sheet: how far a difference of exposure is spread
PAPER, INK = 255, 0.8  # paler than the photos, so that lines stand out


def _evening(blended: NDArray, slopes: NDArray) -> NDArray:
    """The factors that take the seams out: each photo keeps its slopes of brightness, but not its
    level. This is a screened Poisson equation on logarithms, which the cosine transform solves."""
    flow = slopes - _slopes(blended)
    source = np.diff(flow[0], axis=0, prepend=0) + np.diff(flow[1], axis=1, prepend=0)
    down, across = (2 - 2 * np.cos(np.pi * np.arange(n) / n) for n in blended.shape[:2])
    stiffness = down[:, None] + across + (SEAM_REACH * max(blended.shape)) ** -2
    return np.exp(-idctn(dctn(source, axes=(0, 1)) / stiffness[..., None], axes=(0, 1)))


def _slopes(image: NDArray) -> NDArray:
    return np.array([np.diff(image, axis=n, append=image.take([-1], n)) for n in (0, 1)])


def _finer(values: NDArray) -> NDArray:
    return cv2.resize(values.astype(np.float32), None, fx=CELL_TEXELS, fy=CELL_TEXELS)


def mosaic(
    face: Face,
    sketch: Sketch,
    corner: NDArray,
    size: NDArray,
    texel: float,
    views: list[View],
    folder: Path,
) -> NDArray:
    """From the top left `corner`. `sketch` holds the face's own points; elsewhere is paper."""
    columns, rows = np.ceil(size / texel / CELL_TEXELS).astype(int)
    cells = (
        pixel_grid(np.arange(columns) + 0.5, -np.arange(rows) - 0.5) * size / [columns, rows]
        + corner
    )
    flat = face.flat(sketch.points)
    index = KDTree(flat[:, :2])
    gaps, near = index.query(cells, np.arange(min(4, index.n)) + 1)
    spacing = np.median(index.query(index.data[:: index.n // 2000 + 1], [min(5, index.n)])[0])
    best = np.where(gaps[..., 0] < 1.5 * spacing, sketch.best_view[near[..., 0]], -1)
    places = face.lifted(np.dstack([cells, np.median(flat[near, 2], axis=-1)]))
    feather = max(FEATHER_CELLS, spacing / texel / CELL_TEXELS)

    def of_photo(number: int) -> tuple[tuple[slice, slice], NDArray, NDArray]:
        view, weight = (
            views[number],
            cv2.GaussianBlur((best == number).astype(np.float32), (0, 0), feather),
        )
        x, y, width, height = cv2.boundingRect((weight > 1e-3).astype(np.uint8))
        window = np.s_[y : y + height, x : x + width]
        pixels = np.nan_to_num(view.project(places[window]), nan=-1e4)
        shown = ((pixels > 0) & (pixels < view.lens.size)).all(-1).astype(np.uint8)
        zoom = min(1.5 * float(np.median(sketch.pixel[sketch.best_view == number])) / texel, 1)
        small = np.maximum(np.multiply(view.lens.size, zoom).round().astype(int), 1)
        photo = read_photo(folder / view.name, size=tuple(small.tolist()))
        where = _finer(pixels * small / view.lens.size - 0.5)
        warped = cv2.remap(photo, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        inward = cv2.distanceTransform(shown, cv2.DIST_L1, 3).clip(0, 2 * feather + 1) - 1
        return window, (weight[window] * inward.clip(0)) ** 3, warped

    fine = np.zeros((rows * CELL_TEXELS, columns * CELL_TEXELS, 4), np.float32)
    levels, slopes, total = (
        np.zeros((rows, columns, 3)),
        np.zeros((2, rows, columns, 3)),
        np.zeros((rows, columns, 1)),
    )
    for window, weight, photo in mapped(
        of_photo, np.unique(best[best >= 0]).tolist(), "Making a mosaic"
    ):
        within = tuple(slice(CELL_TEXELS * each.start, CELL_TEXELS * each.stop) for each in window)
        fine[within] += _finer(weight)[..., None] * np.dstack([photo, np.ones_like(photo[..., 0])])
        level = np.log(cv2.resize(photo, weight.shape[::-1], interpolation=cv2.INTER_AREA) + 8.0)
        levels[window] += weight[..., None] * level
        slopes[:, *window] += weight[..., None] * _slopes(level)
        total[window] += weight[..., None]
    blended, total = levels / np.maximum(total, 1e-30), np.maximum(total, 1e-30)
    within_face = cv2.erode(
        ((best >= 0) & (total[..., 0] > 1e-9)).astype(np.uint8), np.ones((3, 3))
    )
    slopes = np.where(within_face[..., None], slopes / total, _slopes(blended))
    colours = fine[..., :3] / np.maximum(fine[..., 3:], 1e-30) * _finer(_evening(blended, slopes))
    known = _finer(cv2.GaussianBlur((best >= 0).astype(np.float32), (0, 0), feather / 2)) > 0.5
    pale = PAPER - (PAPER - colours.clip(0, 255)) * INK
    return np.where((known & (fine[..., 3] > 0))[..., None], pale, PAPER).astype(np.uint8)
