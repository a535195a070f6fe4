"""A piece of concrete surface to paint on, and the light that turns it into a picture.

All lengths are in texels. `mm` is the number of texels in a millimetre.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Canvas:
    """Painters change these arrays in place."""

    colour: NDArray  # (H, W, 3) RGB reflectance, 0 to 1
    height: NDArray  # (H, W), negative in a hollow
    labels: NDArray  # (H, W) class codes
    mm: float

    @classmethod
    def flat(cls, colour: NDArray, mm: float) -> "Canvas":
        shape = colour.shape[:2]
        return cls(colour, np.zeros(shape, np.float32), np.zeros(shape, np.uint8), mm)

    def window(self, points: NDArray, margin: float) -> tuple["Canvas", NDArray]:
        """The part round some (x, y) points, sharing this memory, and its origin."""
        size = np.array(self.labels.shape[::-1])
        low = np.clip(points.min(0) - margin, 0, size - 2).astype(int)
        high = np.clip(points.max(0) + margin + 1, low + 2, size).astype(int)
        part = np.s_[low[1] : high[1], low[0] : high[0]]
        return Canvas(self.colour[part], self.height[part], self.labels[part], self.mm), low

    def blend(self, colour: ArrayLike, opacity: NDArray) -> None:
        self.colour[:] += (np.asarray(colour, np.float32) - self.colour) * opacity[..., None]


def noise(
    rng: Generator, shape: Shape, size: float, octaves: int = 1, gain: float = 0.6
) -> NDArray:
    """Smooth noise of about unit deviation, with features of `size` and halves of it."""
    sizes = [s for s in size / 2.0 ** np.arange(octaves) if s >= 1] or [1.0]
    total = np.zeros((2, 2), np.float32)
    for octave, cell in enumerate(sizes):
        grid = (int(shape[0] / cell) + 2, int(shape[1] / cell) + 2)
        total = cv2.resize(total, grid[::-1], interpolation=cv2.INTER_CUBIC)
        total += rng.standard_normal(grid, np.float32) * gain**octave
    total /= float(np.sqrt(np.sum(gain ** (2.0 * np.arange(len(sizes))))))
    return cv2.resize(total, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def blurred(image: NDArray, sigma: float) -> NDArray:
    """A Gaussian blur whose cost does not grow with sigma."""
    if sigma < 6:
        return cv2.GaussianBlur(image, (0, 0), max(sigma, 0.01))
    size = image.shape[1::-1]
    small = cv2.resize(image, [int(s * 3 / sigma) + 2 for s in size], interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 3), size)


def stroke(shape: Shape, path: NDArray, widths: ArrayLike) -> NDArray:
    """The share of each texel that a line covers; exact across it, even below a texel's width."""
    cover = np.zeros(shape[:2], np.float32)
    half = np.broadcast_to(np.asarray(widths) / 2, len(path))
    for a, b, half_a, half_b in zip(path, path[1:], half, half[1:], strict=False):
        reach = max(half_a, half_b) + 2
        low = np.maximum(np.minimum(a, b) - reach, 0).astype(int)
        high = np.minimum(np.maximum(a, b) + reach, shape[1::-1]).astype(int)
        if (high <= low).any():
            continue
        x, y = np.arange(low[0], high[0]) - a[0], np.arange(low[1], high[1])[:, None] - a[1]
        step = b - a
        along = np.clip((x * step[0] + y * step[1]) / (step @ step + 1e-9), 0, 1)
        distance = np.hypot(x - along * step[0], y - along * step[1])
        radius = half_a + along * (half_b - half_a)
        part = cover[low[1] : high[1], low[0] : high[0]]
        inside = np.minimum(distance + 0.5, radius) - np.maximum(distance - 0.5, -radius)
        np.maximum(part, inside, out=part, casting="same_kind")
    return cover


def filled(shape: Shape, ring: NDArray) -> NDArray:
    """1 inside a polygon of (x, y) points, else 0."""
    corners = np.round(ring * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], 1, shift=4)


def concrete(rng: Generator, shape: Shape, mm: float) -> Canvas:
    """Cast concrete: clouded cement skin, sand, streaks of weather and air pores."""
    tone = 1 + rng.uniform(0.04, 0.09) * noise(rng, shape, 160 * mm, 7, 0.75)
    tone += rng.uniform(0.025, 0.055) * noise(rng, shape, 3 * mm, 3, 0.9)
    streaks = noise(rng, (shape[0] // 14 + 1, shape[1]), 35 * mm, 4)
    tone += rng.uniform(0.01, 0.04) * cv2.resize(streaks, (shape[1], shape[0]))
    tint = rng.uniform(0.48, 0.7) * (1 + np.array([1, 0.3, -1]) * rng.uniform(-0.01, 0.06))
    canvas = Canvas.flat(tone[..., None] * tint.astype(np.float32), mm)
    canvas.height[:] = noise(rng, shape, 4 * mm, 3) * (rng.uniform(0.02, 0.06) * mm)

    pores = np.zeros(shape[:2], np.uint8)
    for _ in range(int(pores.size / mm**2 * rng.uniform(0.0006, 0.002))):
        centre = (rng.uniform(size=2) * shape[1::-1]).tolist()
        axes = (min(rng.lognormal(0.4, 0.55), 7) * mm * rng.uniform(0.7, 1.3, 2)).tolist()
        cv2.ellipse(pores, (centre, axes, rng.uniform(0, 180)), rng.uniform(70, 255), -1)
    depth = blurred(pores.astype(np.float32) / 255, 0.25 * mm)
    canvas.colour[:] *= (1 - 0.55 * depth)[..., None]
    canvas.height[:] -= 0.5 * mm * depth
    return canvas


def lit(canvas: Canvas, light: ArrayLike, ambient: float) -> NDArray:
    """8-bit RGB under the sky and one matt light, given as (right, down, out of the surface)."""
    x, y, z = (np.asarray(light) / np.linalg.norm(light)).tolist()
    slope_x = cv2.Sobel(canvas.height, cv2.CV_32F, 1, 0, scale=1 / 8)
    slope_y = cv2.Sobel(canvas.height, cv2.CV_32F, 0, 1, scale=1 / 8)
    direct = (z - x * slope_x - y * slope_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    sky = (
        1 + np.clip((canvas.height - blurred(canvas.height, 6 * canvas.mm)) / canvas.mm, -5, 1) / 9
    )
    brightness = ambient * sky + (1 - ambient) * np.maximum(direct, 0) / max(z, 0.6)
    return np.clip(canvas.colour * (255 * brightness)[..., None], 0, 255).astype(np.uint8)
