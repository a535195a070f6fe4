"""Photos of a generated scene, with lens distortion, blur, vignetting and noise."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fissura.camera import Lens, View, pixel_grid, unit
from fissura.raycast import Caster
from fissura.synthetic.scene import Scene

SKY = np.array([176, 194, 212], np.uint8)
STATIONS = 8


def looking(name: str, lens: Lens, centre: NDArray, target: NDArray, roll: float = 0) -> View:
    forward = unit(target - centre)
    right = unit(np.cross(forward, [0, 0, 1]))
    right = np.cos(roll) * right + np.sin(roll) * np.cross(forward, right)
    return View(name, lens, np.array([right, np.cross(forward, right), forward]), centre)


def walk_round_pier(rng: Generator, width_px: int, stations: int = STATIONS) -> list[View]:
    """A low and a high row of hand-held photos, from a metre away."""
    width, height = width_px, width_px * 3 // 4
    params = (1.1 * width, width / 2, height / 2, rng.uniform(-0.1, -0.05), 0.02)
    lens = Lens("RADIAL", width, height, params)
    views = []
    for row, (eye, aim) in enumerate(((0.2, 0.28), (0.62, 0.52))):
        for station, share in enumerate(np.linspace(-1, 1, stations)):
            angle = np.radians(45 + 58 * share + rng.uniform(-3, 3))
            target = np.array([0.3 * min(share, 0), 0.3 * max(share, 0), aim])
            centre = target + rng.uniform(0.85, 1.0) * np.array([np.sin(angle), -np.cos(angle), 0])
            centre[2] = eye + rng.uniform(-0.04, 0.04)
            name = f"pier_{row * stations + station + 1:02}.jpg"
            views.append(looking(name, lens, centre, target, rng.normal(0, 0.03)))
    return views


@lru_cache(2)
def _pixel_rays(lens: Lens) -> NDArray:
    grid = pixel_grid(np.arange(lens.width) + 0.5, np.arange(lens.height) + 0.5)
    return lens.rays(grid).astype(np.float32)


def texels_seen(scene: Scene, caster: Caster, view: View) -> tuple[NDArray, NDArray]:
    """Each pixel's place in the texture, and whether it shows the sky instead."""
    rays = _pixel_rays(view.lens)
    hits = caster.cast(view.centre, rays @ view.rotation.astype(np.float32))
    sky = np.isinf(hits.distance)
    corners = scene.texels[scene.mesh.triangles].take(np.where(sky, 0, hits.triangle), axis=0)
    texels = corners[..., 0, :] * (1 - hits.barycentric.sum(-1, keepdims=True))
    texels += corners[..., 1, :] * hits.barycentric[..., :1]
    texels += corners[..., 2, :] * hits.barycentric[..., 1:]
    return texels, sky


def exposed(
    texture: NDArray,
    texels: NDArray,
    sky: NDArray,
    lens: Lens,
    blur_px: float,
    exposure: float,
    rng: Generator,
) -> NDArray:
    pixels = cv2.remap(texture, texels, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    pixels[sky] = SKY
    light = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), blur_px)
    light *= _pixel_rays(lens)[..., 2:] * exposure
    light += 2 * rng.standard_normal((*sky.shape, 1), np.float32)
    return np.clip(light + 0.5, 0, 255).astype(np.uint8)


def photograph(scene: Scene, caster: Caster, view: View, rng: Generator) -> tuple[NDArray, NDArray]:
    """The pier's RGB photo and its true labels."""
    texels, sky = texels_seen(scene, caster, view)
    # The texture is finer than the pixels; smoothing it first stands in for their area.
    texels_per_px = 2600 / view.lens.focal_px
    texture = cv2.GaussianBlur(scene.texture, (0, 0), 0.4 * texels_per_px)
    blur, exposure = rng.uniform(0.5, 0.8), rng.uniform(0.95, 1.15)
    labels = np.where(sky, 0, cv2.remap(scene.labels, texels, None, cv2.INTER_NEAREST))
    return exposed(texture, texels, sky, view.lens, blur, exposure, rng), labels
