"""Simple geometry for tests: rectangles that face -y, and cameras that look at them."""

import numpy as np

from fissura.camera import Lens
from fissura.surface import Mesh, Surface
from fissura.synthetic.photography import looking

LENS = Lens("RADIAL", 640, 480, (700, 320, 240, -0.12, 0.03))


def rectangles(*extents):
    """Each as (left, right, bottom, top, y)."""
    vertices = [[(a, y, c), (b, y, c), (b, y, d), (a, y, d)] for a, b, c, d, y in extents]
    triangles = [np.array([[0, 1, 2], [0, 2, 3]]) + 4 * n for n in range(len(extents))]
    return Mesh(np.concatenate(vertices, dtype=float), np.concatenate(triangles))


def surface_of(points, mesh):
    points = np.array(points, float)
    return Surface(points, np.tile(np.float32([0, -1, 0]), (len(points), 1)), mesh, 0.0)


def camera(name, slant_deg=0, distance=1.0, lens=LENS):
    angle = np.radians(slant_deg)
    return looking(name, lens, distance * np.array([np.sin(angle), -np.cos(angle), 0]), np.zeros(3))
