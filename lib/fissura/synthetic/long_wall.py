"""A damaged wall of any length, photographed at any size. It is flat, so it renders quickly."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import Lens, View, pixel_grid
from fissura.parallel import mapped
from fissura.synthetic import damage
from fissura.synthetic.canvas import concrete, lit
from fissura.synthetic.photography import looking

TEXEL_M, HEIGHT, PANEL = 0.0005, 1400, 1400  # a panel is as high as the wall, in texels
PHOTO_TEXELS, STEP_TEXELS = 1200, 400  # across a photo, and between two
KNOTS = 65


@dataclass(frozen=True)
class LongWall:
    """It lies in y = 0 and faces -y, with two rows of photos along it."""

    seed: int
    photos: int
    width_px: int

    @property
    def panels(self) -> int:
        return -(-((self.photos // 2 - 1) * STEP_TEXELS + PHOTO_TEXELS) // PANEL)

    @property
    def size(self) -> NDArray:
        return TEXEL_M * np.array([self.panels * PANEL, 0, HEIGHT])

    def _panel(self, number: int) -> NDArray:
        """With two cracks, and a spall or a stain."""
        rng = np.random.default_rng([self.seed, number])
        canvas = concrete(rng, (HEIGHT, PANEL), 0.001 / TEXEL_M)
        for start in ([200, 150], [750, 200]):
            top = start + rng.uniform(0, 100, 2)
            path = damage.crack_path(rng, top, top + np.array([250, 500]), 15, 0.2)
            damage.paint_crack(canvas, rng, path, damage.crack_widths(rng, len(path), 2), 0.88)
        ring = damage.blob(
            rng, rng.uniform([400, 1050], [1000, 1150]), rng.uniform(80, 130, 2), 0.07
        )
        (damage.paint_spall if number % 2 else damage.paint_stain)(
            canvas, rng, ring, 25 if number % 2 else 0.75
        )
        return lit(canvas, [0.3, -0.8, 1], ambient=0.55)

    @cached_property
    def texture(self) -> NDArray:
        return np.hstack(list(mapped(self._panel, range(self.panels), "Casting a wall")))

    @cached_property
    def views(self) -> list[View]:
        rng, width, height = np.random.default_rng(self.seed), self.width_px, self.width_px * 2 // 3
        lens, views = (
            Lens("RADIAL", width, height, (1.1 * width, width / 2, height / 2, -0.06, 0)),
            [],
        )
        for number in range(self.photos):
            along = PHOTO_TEXELS / 2 + number // 2 * STEP_TEXELS
            target = TEXEL_M * np.array([along, 0, HEIGHT * (0.33, 0.67)[number % 2]])
            centre = target + 1.1 * PHOTO_TEXELS * TEXEL_M * rng.uniform(
                [-0.25, -1.1, -0.25], [0.25, -0.95, 0.25]
            )
            views.append(
                looking(f"wall_{number:04}.jpg", lens, centre, target, rng.normal(0, 0.03))
            )
        return views

    def photo(self, view: View) -> NDArray:
        width, height = view.lens.size
        rays = view.rays(pixel_grid(np.linspace(0, width, KNOTS), np.linspace(0, height, KNOTS)))
        x, _, z = (view.centre - rays * view.centre[1] / rays[..., 1:2]).transpose(
            2, 0, 1
        ) / TEXEL_M
        left = max(int(x.min()) - 2, 0)
        knots = np.dstack([x - left, HEIGHT - z]).astype(np.float32) - 0.5
        # By matrices, as OpenCV's warps would round to a 32nd of the knots' spacing.
        across, down = (
            np.maximum(
                1 - np.abs((np.arange(n)[:, None] + 0.5) * (KNOTS - 1) / n - np.arange(KNOTS)), 0
            ).astype(np.float32)
            for n in (width, height)
        )
        where = (down @ knots[..., axis] @ across.T for axis in range(2))
        part = self.texture[:, left : int(x.max()) + 3]
        pixels = cv2.remap(
            part, *where, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT, (176, 194, 212)
        )
        grain = np.random.default_rng([self.seed, *view.name.encode()]).integers(
            0, 6, (height, width, 1), np.uint8
        )
        return cv2.add(pixels, grain.repeat(3, 2))
