"""Flat shapes from rings of points."""

from functools import reduce

import numpy as np
import shapely
from numpy.typing import NDArray


def enclosed(rings: list[NDArray]) -> shapely.Geometry:
    """A ring in a ring is a hole."""
    drawn = (finite for ring in rings if len(finite := ring[np.isfinite(ring).all(1)]) > 3)
    solids = map(solid, map(shapely.Polygon, drawn))
    return reduce(shapely.symmetric_difference, solids, shapely.Polygon())


def solid(shape: shapely.Geometry) -> shapely.Geometry:
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)
