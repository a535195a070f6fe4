"""A family of damaged structures with exact truth, at any ground pixel size.

The layout is in ground pixels on the unrolled surface, and texels are half a ground pixel.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree
from skimage.measure import find_contours

from fissura.classes import CORROSION, EXPOSED_REBAR, SPALLING
from fissura.polylines import distances_along, points_at
from fissura.surface import Mesh
from fissura.synthetic import clutter, damage
from fissura.synthetic.canvas import Canvas, blurred, concrete, filled, lit
from fissura.synthetic.scene import Scene, TrueDefect, sheet
from fissura.synthetic.shapes import Shape

WIDTH_PX, HEIGHT_PX, TEXELS_PER_PX = 2200, 1400, 2
CRACK_WIDTHS_PX = (0.7, 10.0)
CRACK_DARKNESS = (0.8, 0.95)
PAIR_GAP_MM = 20
MESH_STEP = 6  # texels


@dataclass(frozen=True, eq=False)
class Structure:
    scene: Scene
    shape: Shape
    pixel: float  # metres
    crack_paths: list[list[NDArray]]  # in texels, each crack's lines


class Builder:
    def __init__(self, name: str, pixel_mm: float, rng: Generator) -> None:
        self.rng, self.texel = rng, pixel_mm / 1000 / TEXELS_PER_PX
        self.shape = Shape(name, WIDTH_PX * pixel_mm / 1000)
        size = HEIGHT_PX * TEXELS_PER_PX, WIDTH_PX * TEXELS_PER_PX
        self.canvas = concrete(rng, size, TEXELS_PER_PX / pixel_mm)
        self.depth = np.clip(70 * pixel_mm, 9, 32) * self.canvas.mm

    def place(self, x_px: float, y_px: float, play_px: float = 30) -> NDArray:
        return (np.array([x_px, y_px]) + self.rng.uniform(-play_px, play_px, 2)) * TEXELS_PER_PX

    def world(self, texels: NDArray, height: NDArray | None = None) -> NDArray:
        """A hollow at an edge sinks along rounded normals, so that it does not cut itself."""
        height = self.canvas.height if height is None else height
        relief = map_coordinates(height, texels.T[::-1], order=1, mode="nearest") * self.texel
        outward = self.shape.outward(texels[:, 0] * self.texel, 1.3 * self.depth * self.texel)
        return self.shape.at(texels * self.texel) + relief[:, None] * outward

    def path(self, start: NDArray, end: NDArray) -> NDArray:
        step = self.rng.uniform(12, 24) * TEXELS_PER_PX
        return damage.crack_path(self.rng, start, end, step, 0.2)

    def crack_paths(self) -> list[list[NDArray]]:
        """One that branches, one round the edge, a closed mesh, and two that run side by side."""
        place, path = self.place, self.path
        main = path(place(300, 110), place(330, 800))
        right, left = (main[int(share * len(main))] for share in (0.35, 0.6))
        a, b, c = place(1790, 330), place(2010, 480), place(1800, 700)
        ring = [path(a, b), path(b, c), path(c, a)]
        pair = path(place(1740, 1010, 10), place(2100, 1010, 10))
        return [
            [main, path(right, place(620, 520)), path(left, place(110, 740))],
            [path(place(620, 150), place(1540, 190))],
            [*ring, path(a, place(1760, 110)), path(c, place(1640, 850))],
            [pair],
            [pair + np.array([0, 1.15 * PAIR_GAP_MM * self.canvas.mm])],
        ]

    def crack(self, paths: list[NDArray], widest_px: float) -> TrueDefect:
        low, high = np.multiply((CRACK_WIDTHS_PX[0], widest_px), TEXELS_PER_PX)
        usual, dark = (
            np.exp(self.rng.uniform(*np.log([low, high]))),
            self.rng.uniform(*CRACK_DARKNESS),
        )
        lines, widths = [], []
        for path in paths:
            width = np.clip(damage.crack_widths(self.rng, len(path), usual), low, high)
            damage.paint_crack(self.canvas, self.rng, path, width, dark)
            along = distances_along(path)
            fine = np.union1d(along, np.arange(0, along[-1], 2))
            lines.append(self.world(points_at(path, fine)))
            widths.append(np.interp(fine, along, width) / self.canvas.mm)
        return TrueDefect("crack", lines, widths_mm=widths)

    def area(self, kind: str, rings: list[NDArray], **measures: Any) -> TrueDefect:
        area = shapely.Polygon(rings[0], rings[1:]).area * self.texel**2
        dense = (shapely.segmentize(shapely.LineString(ring), 4).coords for ring in rings)
        return TrueDefect(kind, [self.world(np.array(r)) for r in dense], area_m2=area, **measures)

    def hollow_measures(self, ring: NDArray) -> dict[str, float]:
        low, high = ring.min(0) - 8, ring.max(0) + 8
        texels, triangles = sheet(*(np.arange(a, b, 3) for a, b in zip(low, high, strict=True)))
        inside = filled(self.canvas.labels.shape, ring)
        sunk = self.world(texels, self.canvas.height * inside)
        sound = self.shape.at(texels * self.texel)
        volumes = (np.linalg.det((each - sound[0])[triangles]).sum() / 6 for each in (sound, sunk))
        depth = KDTree(self.shape.section).query((sunk @ self.shape.pose)[:, :2])[0].max()
        return {"depth_mm": 1000 * depth, "volume_m3": abs(np.subtract(*volumes))}

    def spall(self, centre: NDArray, with_bar: bool) -> list[TrueDefect]:
        radii = self.rng.uniform([190, 130], [230, 165]) * TEXELS_PER_PX
        ring, found = damage.blob(self.rng, centre, radii, 0.07), []
        damage.paint_spall(self.canvas, self.rng, ring, self.depth)
        if with_bar:  # bared about to its middle
            ends = centre + np.outer([-1, 1], [1.5 * radii[0], self.rng.uniform(-30, 30)])
            damage.paint_bar(self.canvas, self.rng, ends, 0.45 * self.depth, self.depth)
            bar = max(find_contours(self.canvas.labels == CORROSION), key=len)[:, ::-1]
            crumbs = (self.canvas.labels == CORROSION) > filled(self.canvas.labels.shape, bar)
            self.canvas.labels[crumbs] = SPALLING
            found = [self.area("corrosion", [bar]), self.area(EXPOSED_REBAR, [ring])]
        return [self.area("spalling", [ring], **self.hollow_measures(ring)), *found]

    def stain(self, centre: NDArray) -> TrueDefect:
        """With an island of sound concrete in it."""
        outer, inner = (
            damage.blob(self.rng, centre, np.multiply(radii, TEXELS_PER_PX), 0.07)
            for radii in ((190, 130), (60, 45))
        )
        island = filled(self.canvas.labels.shape, inner) > 0
        colour = self.canvas.colour[island]
        damage.paint_stain(self.canvas, self.rng, outer, 0.75)
        self.canvas.colour[island], self.canvas.labels[island] = colour, 0
        return self.area("corrosion", [outer, inner])


def _shade(canvas: Canvas, rng: Generator) -> NDArray:
    """The lit texture, with the shadows of two things that stand before it."""
    for _ in range(2):
        clutter.add_shadow(canvas, rng)
    return lit(canvas, [rng.uniform(-0.7, 0.7), -0.8, 1], ambient=0.55)


def structure(seed: int, name: str, pixel_mm: float) -> Structure:
    """`name` is wall, corner, column, soffit or niche."""
    build = Builder(name, pixel_mm, np.random.default_rng([seed, 4]))
    defects = build.spall(build.place(500, 1120), with_bar=True)
    defects += build.spall(build.place(1100, 600), with_bar=False)
    defects.append(build.stain(build.place(1400 if name == "niche" else 1100, 1120)))
    paths = build.crack_paths()
    defects += [build.crack(lines, CRACK_WIDTHS_PX[1]) for lines in paths]
    return finished(build, defects, paths)


def finished(build: Builder, defects: list[TrueDefect], paths: list[list[NDArray]]) -> Structure:
    canvas = build.canvas
    texels, triangles = sheet(*(np.arange(0, n, MESH_STEP) for n in canvas.labels.shape[::-1]))
    mesh = Mesh(build.world(texels, blurred(canvas.height, MESH_STEP / 4)), triangles)
    texture = cv2.GaussianBlur(_shade(canvas, build.rng), (0, 0), 0.3 * TEXELS_PER_PX)
    scene = Scene(mesh, texels.astype(np.float32), texture, canvas.labels, defects)
    return Structure(scene, build.shape, build.texel * TEXELS_PER_PX, paths)
