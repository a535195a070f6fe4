"""The surface in few enough points to draw, in the results' frame."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.cloud import Cloud
from fissura.frame import Frame
from fissura.parallel import threads
from fissura.survey.coverage import in_mm
from fissura.voxels import voxel_keys

MAX_POINTS = 600_000
PROBES, NEIGHBOUR = 20_000, 12


def _evened(points: NDArray, colours: NDArray, best_view: NDArray) -> NDArray:
    """With a gain for each photo, by least squares over neighbours that two photos coloured."""
    some = np.flatnonzero(best_view >= 0)
    some = some[:: len(some) // (2 * PROBES) + 1]
    if len(some) < NEIGHBOUR:
        return colours
    near = some[KDTree(points[some]).query(points[some], [2, 3, 4], workers=threads())[1]]
    pairs = np.array([some.repeat(3), near.ravel()])
    gaps = np.subtract(*np.log(colours[pairs].mean(-1) + 8))
    count, rows = int(best_view.max()) + 1, np.tile(np.arange(len(gaps)), 2)
    design = csr_array(
        (np.repeat([-1.0, 1.0], len(gaps)), (rows, best_view[pairs].ravel())), (len(gaps), count)
    )
    gains = np.r_[np.exp(lsqr(design, gaps, damp=1)[0]), 1].astype(np.float32)
    return (colours * gains[best_view, None]).clip(0, 255).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Sketch:
    points: NDArray
    normals: NDArray
    colours: NDArray
    views: NDArray
    best_view: NDArray
    pixel: NDArray
    thinnest_mm: NDArray

    @classmethod
    def of(cls, cloud: Cloud, colours: NDArray, frame: Frame) -> "Sketch":
        count, move = cloud.surface_count, frame.transform
        rows = np.arange(count)
        if count > MAX_POINTS:  # one from each run of points, at a place that no grid decides
            steps = np.arange(MAX_POINTS) + np.random.default_rng(0).random(MAX_POINTS)
            rows = (steps * count / MAX_POINTS).astype(int)
        return cls(
            move(cloud.points[rows]),
            (cloud.normals[rows] @ move.rotation.T).astype(np.float32),
            _evened(cloud.points[rows], colours[rows], cloud.best_view[rows]),
            cloud.views[rows],
            cloud.best_view[rows],
            cloud.pixel[rows] * np.float32(move.scale),
            in_mm(cloud, frame.metres, rows)["thinnest_crack_mm"],
        )

    def only(self, rows: NDArray) -> "Sketch":
        return Sketch(*(column[rows] for column in vars(self).values()))

    def thinned(self, count: int) -> tuple["Sketch", float]:
        """About so many points at the most, evenly spread, and their spacing."""
        from fissura.cubes import group_means

        rng = np.random.default_rng(0)
        probes = self.points[rng.permutation(len(self.points))[:PROBES]]
        reach = KDTree(probes).query(probes, [min(NEIGHBOUR, len(probes))], workers=threads())[0]
        area = np.pi * np.minimum(reach, np.quantile(reach, 0.98)) ** 2 / (NEIGHBOUR - 1)
        spacing = max(float(np.sqrt(area.sum() / min(count, len(self.points) / 1.5))), 1e-12)
        keys = voxel_keys(self.points - self.points[0], 1.15 * spacing)
        _, first, cube = np.unique(keys, return_index=True, return_inverse=True)
        # What a photo shows speaks for its cube, or unseen points would tint every border.
        seen = np.flatnonzero(self.views > 0)
        first[cube[seen]] = seen
        own = (self.views > 0) == (self.views[first] > 0)[cube]
        points = group_means(self.points[own], cube[own])
        normals = (
            self.normals
            * np.where(np.einsum("ij,ij->i", self.normals, self.normals[first][cube]) < 0, -1, 1)[
                :, None
            ]
        )
        normals, colours = (group_means(c[own], cube[own]) for c in (normals, self.colours))
        means = {
            "points": points,
            "normals": unit(normals),
            "colours": colours.round().astype(np.uint8),
        }
        return replace(self.only(first), **means), spacing
