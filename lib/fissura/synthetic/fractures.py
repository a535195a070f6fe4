"""Semi-synthetic volumes: fractional Brownian cracks, blended into a background."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage

from fissura.synthetic.concrete import PORE, Mix, concrete

HURST = (0.5, 0.99)
# Set by eye against the paper's slices: the RMS rise between points this far apart.
RISE, RISE_LAG = 4.0, 16
MAX_TILT = 0.3
# With these, cracks of widths 1 and 5 reach 35% and 70% of a pore's contrast, as the paper's do.
DEPTH, EDGE_BLUR = 0.7, 0.62
MIN_PORE_CONTRAST = 6  # deviations of the noise; assumed for a background without pores


@dataclass(frozen=True)
class Labelled:
    volume: NDArray
    truth: NDArray


def brownian_surface(shape: tuple[int, ...], hurst: float, rng: Generator) -> NDArray:
    """Heights about zero, by spectral synthesis on a larger grid, so that they do not repeat."""
    size = max(2 * max(shape), 512)
    frequency = np.hypot(fft.fftfreq(size)[:, None], fft.rfftfreq(size))
    frequency[0, 0] = np.inf
    heights = fft.irfft2(fft.rfft2(rng.standard_normal((size, size))) * frequency ** -(hurst + 1))
    heights *= RISE / np.std(heights - np.roll(heights, RISE_LAG, 0))
    heights = heights[: shape[0], : shape[1]]
    return heights - heights.mean()


def _dilated(mask: NDArray, radius: float) -> NDArray:
    """By a ball. A crack has few voxels, so shifting those beats filtering the volume."""
    reach = int(radius)
    padded = np.pad(mask, reach)
    places = np.flatnonzero(padded)
    offsets = np.argwhere(np.ones((2 * reach + 1,) * 3)) - reach
    for step in offsets[np.linalg.norm(offsets, axis=1) <= radius] @ padded.strides:
        padded.ravel()[places + step] = True
    return padded[tuple(slice(reach, reach + n) for n in mask.shape)]


def _sheet(shape: tuple[int, ...], axis: int, level: float, tilt: float, rng: Generator) -> NDArray:
    """One voxel thick, with no gap that a step through a face could pass."""
    rows, columns = (n for other, n in enumerate(shape) if other != axis)
    y, x = np.ogrid[:rows, :columns]
    slopes = rng.uniform(-tilt, tilt, 2)
    heights = brownian_surface((rows, columns), rng.uniform(*HURST), rng) + level * shape[axis]
    heights = np.rint(heights + slopes[0] * (y - rows / 2) + slopes[1] * (x - columns / 2))
    lowest = ndimage.grey_erosion(heights, footprint=ndimage.generate_binary_structure(2, 1))
    z = np.arange(shape[axis])[:, None, None]
    return np.moveaxis((z <= heights) & (z >= np.minimum(lowest + 1, heights)), 0, axis)


def crack_mask(
    shape: tuple[int, ...], width: int, layout: str, rng: Generator, tilt: float = MAX_TILT
) -> NDArray:
    """`layout` is single, parallel or orthogonal, and `width` an odd number of voxels."""
    first, second, _ = rng.permutation(3)
    places = {
        "single": [(first, 0.5)],
        "parallel": [(first, 0.3), (first, 0.7)],
        "orthogonal": [(first, 0.5), (second, 0.5)],
    }[layout]
    sheets = [
        _sheet(shape, axis, level + rng.uniform(-0.1, 0.1), tilt, rng) for axis, level in places
    ]
    return _dilated(np.ascontiguousarray(np.any(sheets, axis=0)), width // 2)


def pore_grey(background: NDArray) -> tuple[float, float]:
    """The mean and the deviation of the grey values in a real background's pores."""
    smooth = ndimage.gaussian_filter(background.astype(np.float32), 2)
    noise = 1.48 * float(np.median(np.abs(background - smooth)))
    darkest, paste = np.quantile(smooth, [0.001, 0.6])
    return min(darkest, paste - MIN_PORE_CONTRAST * noise), noise


def blend(
    background: NDArray,
    mask: NDArray,
    pores: tuple[float, float],
    rng: Generator,
    depth: float = DEPTH,
) -> NDArray:
    """Fill `mask` with grey values `depth` of the way to the pores', and smooth up to its edge."""
    volume = background.astype(np.float32)
    mean, deviation = pores
    paste = np.quantile(volume[::3, ::3, ::3], 0.6)
    crack = paste + depth * (mean - paste)
    # A crack that passes through a pore does not brighten it.
    volume[mask] = np.minimum(rng.normal(crack, deviation, mask.sum()), volume[mask] + deviation)
    near = _dilated(mask, 1.8)
    volume[near] = ndimage.gaussian_filter(volume, EDGE_BLUR)[near]
    return volume


def semi_synthetic(
    seed: int, size: int, width: int, layout: str, background: NDArray | None = None
) -> Labelled:
    """A volume of the paper's kind: a generated cube in 8 bits, or `background` with cracks."""
    rng = np.random.default_rng([seed, width, *layout.encode()])
    if background is not None:
        truth = crack_mask(background.shape, width, layout, rng)
        return Labelled(blend(background, truth, pore_grey(background), rng), truth)
    truth = crack_mask((size,) * 3, width, layout, rng)
    volume = blend(concrete(truth.shape, Mix(), rng), truth, (PORE, Mix.noise), rng)
    return Labelled(np.rint(volume).astype(np.uint8), truth)
