"""Points that follow the damage: marked pixels, cast onto the surface.

They have the photos' resolution wherever there is damage, however coarse the surface is.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View, unit
from fissura.classes import CORROSION, CRACK, SPALLING
from fissura.frame import Similarity
from fissura.parallel import mapped
from fissura.probabilities import Probabilities
from fissura.raycast import Caster
from fissura.voxels import voxel_keys

CAST_SHARE = 0.8  # of what counts as marked, so that the vote of all views draws the edge
AREAS, AREA_STRIDE_PX = [SPALLING, CORROSION], 2
MIN_COSINE = 0.2  # at a flatter angle, a small error of the surface moves a point far along it

Points = tuple[NDArray, NDArray, NDArray]  # positions, normals and voxel keys


def _cast(
    caster: Caster,
    view: View,
    marks: Probabilities,
    least: NDArray,
    grid: Similarity,
    landmark: NDArray,
) -> Points:
    crack = marks.tiles[..., CRACK] > int(least[CRACK])
    area = np.zeros_like(crack)
    # Counted from a pixel that is the same whichever way up the photo is stored.
    axis = view.lens.camera.calibration_matrix()[:2, 2]
    x, y = np.floor(axis + unit(view.local(landmark))[:2]).astype(int) % AREA_STRIDE_PX
    sparse = np.s_[:, y::AREA_STRIDE_PX, x::AREA_STRIDE_PX]
    area[sparse] = marks.tiles[sparse][..., AREAS] @ (1 / least[AREAS]).astype(np.float32) > 1
    thin, broad = marks.pixels(crack), marks.pixels(area & ~crack)
    rays = view.rays(np.r_[thin, broad])
    hits = caster.cast(view.centre, rays)
    good = np.abs(np.einsum("ij,ij->i", rays, hits.normal)) > MIN_COSINE
    stride = np.repeat([1, AREA_STRIDE_PX], [len(thin), len(broad)])[good]
    # Rounding that depends on the frame would move points to other voxels, and so change measures.
    distance = caster.exact_distances(view.centre, rays[good], hits.triangle[good])
    points = view.centre + rays[good] * distance[:, None]
    # Views at like distances share a voxel size, and so do not pile their points up.
    octave = np.round(np.log2(grid.scale * stride * distance / view.lens.focal_px))
    keys = voxel_keys(grid(points), 2.0 ** octave[:, None]) + octave.astype(np.int64).view(
        np.uint64
    )
    return points, hits.normal[good], keys


def _merged(batches: list[Points]) -> Points:
    points, normals, keys = (np.concatenate(column) for column in zip(*batches, strict=True))
    first = np.sort(np.unique(keys, return_index=True)[1])
    return points[first], normals[first], keys[first]


def damage_points(
    caster: Caster,
    views: list[View],
    read: Callable[[str], Probabilities],
    marked: NDArray,
    first: View,
    landmark: NDArray,
) -> tuple[NDArray, NDArray]:
    """Positions and normals, about a pixel apart on cracks and two on areas.

    They are thinned on a grid that moves, turns and grows with the view `first` and the `landmark`.
    """
    scale = first.lens.focal_px / float(np.linalg.norm(landmark - first.centre))
    grid = Similarity(scale, first.rotation, -scale * first.rotation @ first.centre)
    batches = [(np.empty((0, 3)), np.empty((0, 3), np.float32), np.empty(0, np.uint64))]
    for batch in mapped(
        lambda view: _cast(caster, view, read(view.name), CAST_SHARE * marked, grid, landmark),
        views,
        "Casting damage",
    ):
        batches.append(batch)
        if sum(len(later[0]) for later in batches[1:]) > max(len(batches[0][0]), 2_000_000):
            batches = [_merged(batches)]
    return _merged(batches)[:2]
