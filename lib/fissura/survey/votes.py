"""The compiled core of colorization.

Numba's cache notices changes to this file alone, so all that is compiled together stays in it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fissura.classes import BACKGROUND, CLASSES, CORROSION, CRACK, SPALLING
from fissura.probabilities import CERTAIN, TILE
from fissura.survey.visibility import EDGE_JUMP_CELLS, Sight

MISALIGNMENT_PX, MAX_MISALIGNMENT_PX = 2, 8
DOUBT = 0.8
RUN = 2048


class Votes(NamedTuple):
    classes: NDArray  # (n, classes), weighted probabilities
    views: NDArray
    best_view: NDArray
    best_weight: NDArray
    pixel: NDArray
    resolution: NDArray
    # With the weights squared, which leaves the say on a thin line to the views that resolve it.
    sharp: NDArray  # (n, 4): all weights, those for a crack, and the greatest for each kind
    support: NDArray  # (n, 2): the views that mark each kind, which are a crack and an area
    good_views: NDArray  # of the damage points, which come last
    good_merits: NDArray


class Marks(NamedTuple):
    grid: NDArray  # of tile numbers
    tiles: NDArray
    near_crack: NDArray  # per tile: a crack in it or beside it


@njit(inline="always")
def _between(a: float, b: float, c: float, d: float, across: float, down: float) -> float:
    top = a + (b - a) * across
    return top + (c + (d - c) * across - top) * down


@njit(inline="always", error_model="numpy")
def _locate(sight: Sight, x: float, y: float, z: float, distance: float) -> tuple[float, float]:
    """The pixel of the point (x, y, z) from the camera; (-1, -1) if it is outside or hidden."""
    r, t, n = sight.rotation, sight.table, sight.nearness
    cells = len(t) - 1
    scale = cells / 2 / (sight.reach * (r[2, 0] * x + r[2, 1] * y + r[2, 2] * z + distance))
    across = (r[0, 0] * x + r[0, 1] * y + r[0, 2] * z) * scale + cells / 2
    down = (r[1, 0] * x + r[1, 1] * y + r[1, 2] * z) * scale + cells / 2
    if not (0 <= across < cells and 0 <= down < cells):
        return -1.0, -1.0
    i, j = np.uint32(down), np.uint32(across)
    across, down = across - j, down - i
    u = _between(t[i, j, 0], t[i, j + 1, 0], t[i + 1, j, 0], t[i + 1, j + 1, 0], across, down)
    v = _between(t[i, j, 1], t[i, j + 1, 1], t[i + 1, j, 1], t[i + 1, j + 1, 1], across, down)
    if not (0 <= u < sight.width and 0 <= v < sight.height):
        return -1.0, -1.0
    # Interpolating across an edge hides a cell's worth of what lies behind it: the safe side.
    across, down = u / sight.cell_px, v / sight.cell_px
    i, j = np.uint32(down), np.uint32(across)
    nearness = _between(n[i, j], n[i, j + 1], n[i + 1, j], n[i + 1, j + 1], across - j, down - i)
    margin = sight.margin_px / sight.focal_px * distance + sight.roughness
    if (distance - margin) * nearness > 1:
        return -1.0, -1.0
    return u, v


@njit(inline="always")
def _strongest_crack(
    marks: Marks, column: int, row: int, reach: int, width: int, height: int
) -> int:
    strongest = 0
    for y in range(max(row - reach, 0), min(row + reach + 1, height)):
        for x in range(max(column - reach, 0), min(column + reach + 1, width)):
            tile = marks.grid[y // TILE, x // TILE]
            strongest = max(strongest, marks.tiles[tile, y % TILE, x % TILE, CRACK])
    return strongest


@njit(inline="always")
def _rank(votes: Votes, row: int, view: int, merit: float) -> None:
    for place in range(votes.good_views.shape[1]):
        if merit > votes.good_merits[row, place]:
            votes.good_merits[row, place], merit = merit, votes.good_merits[row, place]
            votes.good_views[row, place], view = view, votes.good_views[row, place]


# It allocates nothing, and counting references to its many arrays would take a third of its time.
@njit(cache=True, nogil=True, error_model="numpy", fastmath={"arcp", "contract"}, _nrt=False)
def vote(
    points: NDArray,
    normals: NDArray,
    votes: Votes,
    number: int,
    sight: Sight,
    marks: Marks,
    paper: bool,
    min_cosine: float,
    marked: NDArray,
    uncertainty: float,
    starts: NDArray,
) -> None:
    """Add one view's votes for the runs of points from `starts`.

    `marked` is each class's least probability. `uncertainty` is that of the surface.
    """
    centre_x, centre_y, centre_z = sight.centre
    cast_from = len(points) - len(votes.good_views)
    for step in range(len(starts) * RUN):
        i = starts[step // RUN] + step % RUN
        if i >= len(points):
            break
        x, y, z = points[i, 0] - centre_x, points[i, 1] - centre_y, points[i, 2] - centre_z
        distance = np.sqrt(x * x + y * y + z * z)
        cosine = abs(x * normals[i, 0] + y * normals[i, 1] + z * normals[i, 2]) / distance
        if not cosine > min_cosine:
            continue
        u, v = _locate(sight, x, y, z, distance)
        if u < 0:
            continue
        column, row = np.uint32(u), np.uint32(v)
        tile, down, across = marks.grid[row // TILE, column // TILE], row % TILE, column % TILE
        total = 0
        for code in range(len(CLASSES)):
            total += marks.tiles[tile, down, across, code]
        if total == 0:
            continue
        pixel = distance / sight.focal_px
        # The paper's 1 / N is the same for all of a point's views, and so cancels.
        weight = 1.0 if paper else (cosine / pixel) ** 2
        rest, crack = weight, marks.tiles[tile, down, across, CRACK]
        if not paper and marks.near_crack[row // TILE, column // TILE]:
            shift = uncertainty / pixel * np.sqrt(max(1 - cosine * cosine, 0))
            reach = min(int(MISALIGNMENT_PX + shift), MAX_MISALIGNMENT_PX)
            own, crack = (
                crack,
                _strongest_crack(marks, column, row, reach, sight.width, sight.height),
            )
            share = (crack - own) / max(CERTAIN - own, 1)
            votes.classes[i, CRACK] += weight * share * CERTAIN
            rest = weight * (1 - share)
        for code in range(len(CLASSES)):
            votes.classes[i, code] += rest * marks.tiles[tile, down, across, code]
        votes.views[i] += 1
        votes.resolution[i] = min(votes.resolution[i], pixel / cosine)
        votes.sharp[i, 0] += weight * weight
        votes.sharp[i, 1] += weight * weight * crack / CERTAIN
        area = marks.tiles[tile, down, across, SPALLING] / marked[SPALLING]
        area += marks.tiles[tile, down, across, CORROSION] / marked[CORROSION]
        for kind, strength in enumerate((crack / marked[CRACK], area)):
            if strength > 1:
                votes.support[i, kind] += 1
                votes.sharp[i, 2 + kind] = max(votes.sharp[i, 2 + kind], weight * weight)
        merit, clear = cosine, weight
        if not paper:
            # A view that marks no damage there may be blocked by something too thin to mesh.
            beside = sight.beside[np.uint32(v / sight.cell_px), np.uint32(u / sight.cell_px)]
            if beside * (distance - EDGE_JUMP_CELLS * sight.cell_px * pixel) > 1:
                clear *= 1 - DOUBT
            merit = clear * (1 - DOUBT * marks.tiles[tile, down, across, BACKGROUND] / total)
        if merit > votes.best_weight[i]:
            votes.best_weight[i], votes.best_view[i], votes.pixel[i] = merit, number, pixel
        if i >= cast_from:
            _rank(votes, i - cast_from, number, clear * (1 if crack > marked[CRACK] else 1 - DOUBT))


@njit(cache=True, nogil=True)
def face_best_views(
    points: NDArray, normals: NDArray, best_view: NDArray, centres: NDArray
) -> None:
    """Turn each normal outwards, in place."""
    for i, view in enumerate(best_view):
        outward = 0.0
        for axis in range(3):
            outward += normals[i, axis] * (centres[view, axis] - points[i, axis])
        if view >= 0 and outward < 0:
            normals[i] *= -1
