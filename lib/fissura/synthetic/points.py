"""Points of known shape, as colorization would hand them on."""

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray

from fissura.classes import BACKGROUND
from fissura.cloud import Cloud


def filling(rng: Generator, shape: shapely.Geometry, spacing: float) -> NDArray:
    """A jittered grid over a 2D shape, as points (n, 3) in z = 0."""
    left, bottom, right, top = shape.bounds
    flat = np.mgrid[left:right:spacing, bottom:top:spacing].reshape(2, -1).T
    flat += rng.uniform(0, spacing, flat.shape)
    shapely.prepare(shape)
    flat = flat[shapely.contains_xy(shape, flat)]
    return np.c_[flat, np.zeros(len(flat))]


def band(rng: Generator, lines: list[NDArray], width: float, spacing: float) -> NDArray:
    """The points of a crack whose centre is these 2D lines."""
    return filling(rng, shapely.MultiLineString(lines).buffer(width / 2, cap_style="flat"), spacing)


def labelled(sound: NDArray, damage: list[tuple[int, NDArray]], pixel: float) -> Cloud:
    """A cloud that faces +z and that one view shows, from sound points and (class, points)."""
    codes, parts = zip((BACKGROUND, sound), *damage, strict=True)
    count = sum(map(len, parts))
    return Cloud(
        np.concatenate(parts),
        np.tile(np.array([0, 0, 1], np.float32), (count, 1)),
        np.repeat(codes, [len(part) for part in parts]).astype(np.uint8),
        np.ones(count, np.float32),
        np.ones(count, np.uint16),
        np.zeros(count, np.int32),
        np.full(count, pixel, np.float32),
        np.full(count, pixel, np.float32),
        np.ones(count, np.uint16),
        np.zeros(count, bool),
        np.zeros((count - len(sound), 1), np.int32),
        len(sound),
    )
