"""How well each part of the surface was seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.cloud import Cloud

THINNEST_PX = 1.0  # a geometric limit, in the finest view; a model may need more
LIMITS_MM = (0.1, 0.2, 0.3, 0.5, 1.0, 2.0)
PROBES, NEIGHBOUR = 50_000, 12


@dataclass(frozen=True)
class Coverage:
    """Shares of the surface's area."""

    seen: float
    seen_twice: float
    thinner_than: dict[float, float]  # where a crack of so many mm can show; empty without a scale
    pixel_mm: list[float] | None = None  # of the seen surface: at 5, 50 and 95 percent


def in_mm(cloud: Cloud, metres: float | None, rows: slice | NDArray) -> dict[str, NDArray]:
    """For these points; NaN where it was not seen, or without a scale."""
    factor = np.where(cloud.views[rows] > 0, 1000 * (metres or np.nan), np.nan).astype(np.float32)
    return {
        "ground_pixel_mm": factor * cloud.pixel[rows],
        "thinnest_crack_mm": factor * THINNEST_PX * cloud.resolution[rows],
    }


def coverage(cloud: Cloud, metres: float | None) -> Coverage:
    """Each point stands for the area round it, since a cloud's density varies."""
    count = min(cloud.surface_count, PROBES)
    probes = np.random.default_rng(0).choice(cloud.surface_count, count, replace=False)
    index = KDTree(cloud.points[probes])
    area = index.query(index.data, [min(NEIGHBOUR, count)])[0][:, 0] ** 2
    area = np.minimum(area, np.quantile(area, 0.99)) + 1e-30  # a stray point stands for little
    views, thinnest = cloud.views[probes], in_mm(cloud, metres, probes)["thinnest_crack_mm"]
    shares = {mm: float(np.average(thinnest <= mm, weights=area)) for mm in LIMITS_MM if metres}
    seen, twice = (float(np.average(views >= n, weights=area)) for n in (1, 2))
    if not (metres and (shown := views > 0).any()):
        return Coverage(seen, twice, shares)
    pixels = 1000 * metres * cloud.pixel[probes][shown]
    usual = np.quantile(pixels, [0.05, 0.5, 0.95], weights=area[shown], method="inverted_cdf")
    return Coverage(seen, twice, shares, usual.tolist())
