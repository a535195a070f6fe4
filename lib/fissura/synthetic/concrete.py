"""CT volumes of uncracked concrete, on the grey scale of the CT paper's own slices."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

PASTE, PORE = 36.0, 19.5
SCANNER_BLUR = 0.8
GRAIN_STEP = 4  # voxels between the values of a slowly varying field


@dataclass(frozen=True)
class Mix:
    """The defaults were measured on the paper's slices. A share is of the volume."""

    noise: float = 1.75
    noise_blur: float = 0.9  # makes neighbours correlate at about 0.75
    drift: float = 1.0
    aggregate_share: float = 0.13
    aggregate_grey: tuple[float, float] = (39.0, 44.0)
    pore_share: float = 0.008
    pore_radius: tuple[float, float] = (1.5, 26.0)
    fleck_share: float = 0.003  # dark slivers, which look most like cracks
    in_air: bool = False


def varied_mix(rng: Generator) -> Mix:
    """Other concretes and scanners than the paper's, to train on."""
    return Mix(
        noise=rng.uniform(0.4, 1.8),
        noise_blur=rng.uniform(0.4, 1.6),
        drift=rng.uniform(0.3, 2.0),
        aggregate_share=rng.uniform(0, 0.6),
        aggregate_grey=(rng.uniform(30, 39), rng.uniform(40, 50)),
        pore_share=10 ** rng.uniform(-2.5, -0.7),
        pore_radius=(1.2, rng.uniform(5, 30)),
        fleck_share=rng.uniform(0, 0.006),
        in_air=rng.random() < 0.25,
    )


def unit_noise(shape: tuple[int, ...], blur: float, rng: Generator) -> NDArray:
    """Correlated, with a deviation of one."""
    noise = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), blur, mode="wrap")
    return (noise - noise.mean()) / noise.std()


def _slow_field(shape: tuple[int, ...], blur: float, rng: Generator) -> NDArray:
    """In steps, which the scanner's blur hides."""
    cells = tuple(int(max(n, 6 * blur)) // GRAIN_STEP + 1 for n in shape)  # room to vary in
    field = unit_noise(cells, blur / GRAIN_STEP, rng)
    return field[np.ix_(*(np.arange(n) // GRAIN_STEP for n in shape))]


def _radii(
    share: float, limits: tuple[float, float], fullness: float, voxels: int, rng: Generator
) -> NDArray:
    """Small grains are many and large ones few; together they fill about `share`."""
    drawn = rng.uniform(limits[1] ** -1.5, limits[0] ** -1.5, 20_000) ** (-1 / 1.5)
    mean_volume = fullness * 4.19 * np.mean(drawn**3)
    return drawn[: rng.poisson(share * voxels / mean_volume)]


def _paint_grain(volume: NDArray, axes: NDArray, grey: float, facets: int, rng: Generator) -> None:
    """An ellipsoid anywhere, turned at random, with `facets` planes cut off it."""
    centre, turn = rng.uniform(0, volume.shape), Rotation.random(rng=rng).as_matrix()
    reach = np.linalg.norm(turn * axes[:, None], axis=0)
    box = tuple(
        slice(max(int(c - r), 0), min(int(c + r) + 2, n))
        for c, r, n in zip(centre, reach, volume.shape, strict=True)
    )
    z, y, x = (np.float32(grid - c) for grid, c in zip(np.ogrid[box], centre, strict=True))
    to_ball = (turn / axes[:, None]).astype(np.float32)
    inside = sum((a * z + b * y + c * x) ** 2 for a, b, c in to_ball) < 1
    for normal in rng.standard_normal((facets, 3)):
        a, b, c = (normal / np.linalg.norm(normal) @ to_ball).astype(np.float32)
        inside &= a * z + b * y + c * x < rng.uniform(0.6, 0.95)
    volume[box][inside] = grey


def _outside(shape: tuple[int, ...], rng: Generator) -> NDArray:
    """The air beside a cylinder whose rim crosses the volume."""
    radius, size = rng.uniform(0.6, 4) * max(shape), np.array(shape[1:])
    angle = rng.uniform(0, 2 * np.pi)
    away = np.array([np.cos(angle), np.sin(angle)])
    centre = size / 2 - away * (radius - rng.uniform(0.1, 0.4) * size.min())
    y, x = np.ogrid[: shape[1], : shape[2]]
    return np.broadcast_to(np.hypot(y - centre[0], x - centre[1]) > radius, shape)


def concrete(shape: tuple[int, ...], mix: Mix, rng: Generator) -> NDArray:
    """Paste with aggregates, flecks and pores under correlated noise, as float32."""
    volume = np.full(shape, PASTE, np.float32)
    for radius in _radii(mix.aggregate_share, (7, 50), 0.28, volume.size, rng):
        axes = radius * np.array([1, rng.uniform(0.5, 0.95), rng.uniform(0.3, 0.65)])
        _paint_grain(volume, axes, rng.uniform(*mix.aggregate_grey), 6, rng)
    for radius in _radii(mix.fleck_share, (3, 12), 0.14, volume.size, rng):
        axes = radius * np.array([1, rng.uniform(0.3, 0.8), rng.uniform(0.15, 0.35)])
        _paint_grain(volume, axes, PASTE - rng.uniform(2, 7), 0, rng)
    volume += mix.drift * _slow_field(shape, 30, rng) + 0.3 * mix.noise * _slow_field(shape, 4, rng)
    for radius in _radii(mix.pore_share, mix.pore_radius, 0.85, volume.size, rng):
        _paint_grain(volume, radius * rng.uniform(0.9, 1, 3), PORE, 0, rng)
    if mix.in_air:
        volume[_outside(shape, rng)] = PORE
    noise = mix.noise * unit_noise(shape, mix.noise_blur, rng)
    return ndimage.gaussian_filter(volume, SCANNER_BLUR) + noise
