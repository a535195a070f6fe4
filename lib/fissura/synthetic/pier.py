"""A damaged pier corner with a pipe before it, and its exact truth.

The two faces are painted as one unrolled canvas, laid out in millimetres from its top left. In the
world, in metres with z up, the first face lies in y = 0 and the second in x = 0.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from skimage.measure import find_contours

from fissura.classes import CORROSION, EXPOSED_REBAR
from fissura.surface import Mesh
from fissura.synthetic import clutter, damage
from fissura.synthetic.canvas import Canvas, blurred, concrete, lit, noise
from fissura.synthetic.scene import Scene, TrueDefect, sheet

FACE_MM, HEIGHT_MM, CORNER_RADIUS_MM = 600, 800, 6
TEXELS_PER_MM = 3
MESH_STEP_MM = 2
MARKER_MM = 80
MARKER_PLACES_MM = ((70, 70), (60, 630), (1030, 60), (1030, 620))
PIPE_AXIS_MM, PIPE_RADIUS_MM, PIPE_STRIP_MM = (-265, -95), 24, 150


def _turn(along_mm: NDArray) -> NDArray:
    """The angle through which the surface has turned, from 0 on the first face to 90 degrees."""
    return np.clip((along_mm - FACE_MM) / CORNER_RADIUS_MM + np.pi / 4, 0, np.pi / 2)


def _in_world(texels: NDArray, height: NDArray) -> NDArray:
    along, down = texels.T / TEXELS_PER_MM
    turn = _turn(along)
    straight = along - FACE_MM - (turn - np.pi / 4) * CORNER_RADIUS_MM
    relief = map_coordinates(height, texels.T[::-1], order=1, mode="nearest") / TEXELS_PER_MM
    out = CORNER_RADIUS_MM + relief
    x = out * np.sin(turn) + straight * np.cos(turn) - CORNER_RADIUS_MM
    y = straight * np.sin(turn) - out * np.cos(turn) + CORNER_RADIUS_MM
    return np.c_[x, y, HEIGHT_MM - down] / 1000


def _place(rng: Generator, x_mm: float, y_mm: float, play_mm: float = 25) -> NDArray:
    return (np.array([x_mm, y_mm]) + rng.uniform(-play_mm, play_mm, 2)) * TEXELS_PER_MM


def _paint_cracks(canvas: Canvas, rng: Generator) -> list[TrueDefect]:
    def line(start: NDArray, end: NDArray, width_mm: float) -> tuple[NDArray, NDArray]:
        path = damage.crack_path(rng, start, end, 5 * canvas.mm, 0.22)
        widths = damage.crack_widths(rng, len(path), width_mm * canvas.mm)
        damage.paint_crack(canvas, rng, path, widths, dark=0.88)
        return path, widths

    main = line(_place(rng, 255, 70), _place(rng, 215, 600), rng.uniform(1.4, 2.2))
    right, left = (main[0][int(share * len(main[0]))] for share in (0.4, 0.6))
    cracks = [
        [main, line(right, _place(rng, 450, 470), 1.1), line(left, _place(rng, 85, 500), 0.9)],
        [line(_place(rng, 400, 620), _place(rng, 880, 680), rng.uniform(1.0, 1.6))],
        [line(_place(rng, 690, 95), _place(rng, 950, 170), 0.45)],
    ]
    return [
        TrueDefect(
            "crack",
            [_in_world(path, canvas.height) for path, _ in lines],
            widths_mm=[widths / canvas.mm for _, widths in lines],
        )
        for lines in cracks
    ]


def _area_m2(ring: NDArray) -> float:
    x, y = ring.T / TEXELS_PER_MM / 1000
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)


def _paint_areas(canvas: Canvas, rng: Generator) -> list[TrueDefect]:
    centre, depth = _place(rng, 860, 410), rng.uniform(20, 28) * canvas.mm
    spall = damage.blob(rng, centre, rng.uniform([105, 70], [135, 90]) * canvas.mm, 0.08)
    damage.paint_spall(canvas, rng, spall, depth)
    ends = centre + np.outer([-1, 1], [200, rng.uniform(-12, 12)]) * canvas.mm
    damage.paint_bar(canvas, rng, ends, 8 * canvas.mm, 0.72 * depth)
    bar = max(find_contours(canvas.labels == CORROSION), key=len)[:, ::-1]
    stain = damage.blob(
        rng, _place(rng, 480, 190), rng.uniform([28, 65], [42, 95]) * canvas.mm, 0.1
    )
    damage.paint_stain(canvas, rng, stain, 0.75)
    rings = (("spalling", spall), ("corrosion", bar), ("corrosion", stain), (EXPOSED_REBAR, spall))
    return [
        TrueDefect(kind, [_in_world(ring, canvas.height)], area_m2=_area_m2(ring))
        for kind, ring in rings
    ]


def _pipe(rng: Generator, rows: int) -> tuple[Mesh, NDArray, NDArray]:
    """A weathered, galvanised pipe: its mesh, texel coordinates and texture."""
    columns = PIPE_STRIP_MM * TEXELS_PER_MM
    texels, triangles = sheet(np.linspace(1, columns - 2, 65), np.linspace(0, rows - 1, 41))
    angle = 2 * np.pi * (texels[:, 0] - 1) / (columns - 3)
    plan = PIPE_AXIS_MM + PIPE_RADIUS_MM * np.c_[-np.sin(angle), np.cos(angle)]
    vertices = np.c_[plan, HEIGHT_MM - texels[:, 1] / TEXELS_PER_MM] / 1000
    shine = 0.8 - 0.25 * np.cos(np.linspace(0, 2 * np.pi, columns) - 0.5)
    tone = shine * (1 + 0.09 * noise(rng, (rows, columns), 40, 4, 0.9))
    texture = np.clip(tone[..., None] * [88, 104, 118], 0, 255).astype(np.uint8)
    return Mesh(vertices, triangles), texels, texture


def pier(seed: int, damaged: bool = True) -> Scene:
    rng = np.random.default_rng(seed)
    rows, columns = HEIGHT_MM * TEXELS_PER_MM, 2 * FACE_MM * TEXELS_PER_MM
    canvas = concrete(rng, (rows, columns), TEXELS_PER_MM)
    joint = rng.uniform(535, 565) * canvas.mm
    clutter.paint_joint(canvas, rng, np.array([[0, joint], [columns, joint]]))
    for x_mm, y_mm in ((110, 290), (1090, 290), (300, 720), (720, 270)):
        clutter.paint_tie_hole(canvas, rng, _place(rng, x_mm, y_mm, 5))
    for number, corner in enumerate(np.array(MARKER_PLACES_MM) * TEXELS_PER_MM):
        clutter.paint_marker(canvas, corner, MARKER_MM * TEXELS_PER_MM, number)
    defects = [*_paint_areas(canvas, rng), *_paint_cracks(canvas, rng)] if damaged else []

    facing = 1 - 0.18 * np.sin(_turn(np.arange(columns, dtype=np.float32) / canvas.mm))
    canvas.colour[:] *= facing[:, None]
    texture = lit(canvas, [rng.uniform(-0.7, 0.7), -0.8, 1], ambient=0.55)

    step = MESH_STEP_MM * TEXELS_PER_MM
    texels, triangles = sheet(np.arange(0, columns, step), np.arange(0, rows, step))
    vertices = _in_world(texels, blurred(canvas.height, step / 4))
    pipe, pipe_texels, pipe_texture = _pipe(rng, rows)
    return Scene(
        Mesh(np.r_[vertices, pipe.vertices], np.r_[triangles, pipe.triangles + len(vertices)]),
        np.r_[texels, pipe_texels + np.array([columns, 0])].astype(np.float32),
        np.hstack([texture, pipe_texture]),
        np.pad(canvas.labels, ((0, 0), (0, pipe_texture.shape[1]))),
        defects,
    )
