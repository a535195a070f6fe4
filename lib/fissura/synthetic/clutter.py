"""Things on sound concrete that could pass for damage: joints, ties, cables, paint and markers."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from fissura.classes import BACKGROUND
from fissura.synthetic.canvas import Canvas, blurred, filled, noise, stroke
from fissura.synthetic.damage import blob


def paint_joint(canvas: Canvas, rng: Generator, ends: NDArray) -> None:
    """The straight mark that two formwork panels leave."""
    width = rng.uniform(1.5, 4) * canvas.mm
    part, origin = canvas.window(ends, 4 * width)
    shape = part.labels.shape
    cover = blurred(stroke(shape, ends - origin, width), width / 4)
    cover *= np.clip(1 + 0.35 * noise(rng, shape, 30 * canvas.mm, 4), 0, 1.5)
    part.colour[:] *= (1 - rng.uniform(0.1, 0.35) * cover)[..., None]
    part.height[:] += rng.uniform(-0.4, 0.4) * canvas.mm * cover


def paint_tie_hole(canvas: Canvas, rng: Generator, centre: NDArray) -> None:
    radius = rng.uniform(8, 13) * canvas.mm
    part, origin = canvas.window(centre[None], 2 * radius)
    cover = stroke(part.labels.shape, np.array([centre, centre + 0.1]) - origin, 2 * radius)
    part.colour[:] *= (1 - rng.uniform(0.2, 0.7) * cover)[..., None]
    part.height[:] -= 1.5 * canvas.mm * blurred(cover, canvas.mm)


def paint_marker(canvas: Canvas, corner: NDArray, side: int, number: int) -> None:
    """An ArUco marker of DICT_4X4_100 on white paper. `side` spans its black square."""
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_100)
    cells = dictionary.generateImageMarker(number, 6)
    index = np.arange(side) * 6 // side
    sheet = np.pad(cells[index][:, index], side // 6, constant_values=255) / 255
    part, _ = canvas.window(np.array([corner, corner + len(sheet) - 1]), 0)
    rows, columns = part.labels.shape
    part.colour[:] = 0.07 + 0.8 * sheet[:rows, :columns, None]
    part.height[:] = 0
    part.labels[:] = BACKGROUND


def anywhere(canvas: Canvas, rng: Generator, count: int) -> NDArray:
    return rng.uniform(size=(count, 2)) * canvas.labels.shape[::-1]


def straight(canvas: Canvas, rng: Generator) -> NDArray:
    angle = rng.uniform(0, np.pi)
    reach = 2 * max(canvas.labels.shape) * np.array([np.cos(angle), np.sin(angle)])
    return anywhere(canvas, rng, 1) + np.array([-reach, reach])


def paint_colour(rng: Generator) -> NDArray:
    """Grey or any hue but that of rust."""
    hsv = [
        rng.uniform(50, 360),
        rng.choice([0.05, rng.uniform(0.1, 0.35), rng.uniform(0.1, 0.8)]),
        rng.uniform(0.08, 0.9),
    ]
    return cv2.cvtColor(np.array([[hsv]], np.float32), cv2.COLOR_HSV2RGB)[0, 0]


def cover_up(canvas: Canvas, colour: NDArray, cover: NDArray) -> None:
    canvas.blend(colour, cover)
    canvas.height[:] *= 1 - cover
    canvas.labels[cover > 0.5] = BACKGROUND


def add_joint(canvas: Canvas, rng: Generator) -> None:
    """Straight, or bent once where it turns a corner."""
    start, end = straight(canvas, rng)
    bent = straight(canvas, rng)[0] if rng.random() < 0.25 else end
    paint_joint(canvas, rng, np.array([start, (start + end) / 2, bent]))


def add_tie_hole(canvas: Canvas, rng: Generator) -> None:
    paint_tie_hole(canvas, rng, anywhere(canvas, rng, 1)[0])


def add_marker(canvas: Canvas, rng: Generator) -> None:
    corner = (0.8 * anywhere(canvas, rng, 1)[0]).astype(int)
    paint_marker(canvas, corner, int(rng.integers(25, 220)), int(rng.integers(100)))


def add_cable(canvas: Canvas, rng: Generator) -> None:
    """A smooth line: a cable, or sprayed paint."""
    knots = anywhere(canvas, rng, int(rng.integers(3, 6))) * 1.6 - 100
    path = CubicSpline(np.linspace(0, 1, len(knots)), knots)(np.linspace(0, 1, 150))
    cover = blurred(stroke(canvas.labels.shape, path, rng.uniform(3, 14)), rng.uniform(0.3, 2.5))
    cover_up(canvas, paint_colour(rng), cover)


def add_pipe(canvas: Canvas, rng: Generator) -> None:
    shape, ends, width = canvas.labels.shape, straight(canvas, rng), rng.uniform(15, 150)
    cover = stroke(shape, ends, width)
    shine = blurred(stroke(shape, ends + rng.normal(0, width / 6, 2), width / 2), width / 5)
    tone = 0.55 + 0.5 * shine + rng.uniform(0, 0.12) * noise(rng, shape, 30, 5, 0.85)
    cover_up(canvas, tone[..., None] * paint_colour(rng), cover)


def add_background(canvas: Canvas, rng: Generator) -> None:
    """The structure ends at a straight edge, before sky or something out of focus."""
    shape, ends = canvas.labels.shape, straight(canvas, rng)
    width = rng.uniform(150, 500)
    tone = 1 + rng.uniform(0, 0.15) * noise(rng, shape, rng.uniform(20, 200), 3)
    cover_up(canvas, tone[..., None] * paint_colour(rng), stroke(shape, ends + width / 3, width))


def add_shadow(canvas: Canvas, rng: Generator) -> None:
    """A straight shadow, or the darker face beyond a corner."""
    cover = stroke(canvas.labels.shape, straight(canvas, rng), rng.uniform(40, 600))
    shade = blurred(cover, rng.choice([0.5, rng.uniform(1, 20)])) * rng.uniform(0.15, 0.55)
    canvas.colour[:] *= (1 - shade)[..., None]


def add_damp_patch(canvas: Canvas, rng: Generator) -> None:
    """Darker or paler, but with its skin whole."""
    ring = blob(rng, anywhere(canvas, rng, 1)[0], rng.uniform(25, 200, 2))
    cover = blurred(filled(canvas.labels.shape, ring).astype(np.float32), rng.uniform(1, 12))
    canvas.colour[:] *= (1 + rng.uniform(-0.4, 0.25) * cover)[..., None]
