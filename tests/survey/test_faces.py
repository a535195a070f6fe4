import numpy as np
import pytest

from fissura.survey.faces import Faces
from fissura.survey.sketch import Sketch
from fissura.synthetic.photography import looking
from fissura.synthetic.shapes import Shape
from registers import entry
from walls import LENS

UP = np.array([0, 0, 1.0])


def faces_of(name, entries=()):
    rng, shape = np.random.default_rng(0), Shape(name, 2.0)
    flat = rng.uniform(0, [2, 1], (20_000, 2))
    points, normals = (
        shape.at(flat) + rng.normal(0, 5e-4, (20_000, 3)),
        shape.outward(flat[:, 0], 1e-3),
    )
    view, ones = (
        looking("a", LENS, points.mean(0) - [0.2, 2, 0], points.mean(0)),
        np.ones(len(flat)),
    )
    sketch = Sketch(points, normals, 0 * points, ones, np.zeros(len(flat), int), ones / 1000, ones)
    return Faces(sketch, 0.01, list(entries), [view], UP), points, flat


@pytest.mark.parametrize(
    ("name", "count"), [("wall", 1), ("corner", 2), ("niche", 5), ("column", 1)]
)
def test_each_face_lies_flat_at_true_size_upright_and_not_mirrored(name, count):
    faces, points, true = faces_of(name)
    owners = faces.owners(points)
    assert len(faces.faces) == count
    assert (owners >= 0).mean() > 0.98
    for number, face in enumerate(faces.faces):
        flat = face.flat(points[owners == number])
        gaps = flat[:, :2] * [1, -1] - true[owners == number]
        assert np.quantile(np.abs(gaps - np.median(gaps, axis=0)), 0.95) < 0.003
        np.testing.assert_allclose(face.lifted(flat), points[owners == number], atol=1e-9)
        assert face.radius == (
            pytest.approx(2 / np.radians(200), 0.01) if name == "column" else None
        )


def test_a_defect_off_the_main_faces_gets_one():
    rng = np.random.default_rng(0)
    wall = rng.uniform(0, [2, 0, 1], (20_000, 3))
    points = np.r_[wall, rng.uniform([1, -0.5, 0.5], [1.1, -0.5, 0.55], (30, 3))]
    normals, ones = np.tile([0, -1.0, 0], (len(points), 1)), np.ones(len(points))
    sketch = Sketch(
        points, normals, 0 * points, ones, np.zeros(len(points), int), ones / 1000, ones
    )
    view, crack = looking("a", LENS, np.array([1, -2, 0.5]), wall.mean(0)), entry(line=points[-5:])
    assert set(Faces(sketch, 0.01, [crack], [view], UP).owners(points[-5:])) == {1}
