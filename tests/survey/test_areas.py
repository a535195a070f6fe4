from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fissura.classes import CORROSION, SPALLING
from fissura.config import Clustering, Outline
from fissura.polylines import distances_along
from fissura.survey.areas import outline_areas
from fissura.survey.cluster import cluster
from fissura.survey.outline import outline
from fissura.survey.unfolding import Plane
from fissura.synthetic.points import filling, labelled

DISC = shapely.Point(0, 0).buffer(150)
SHAPES = {
    "disc": DISC,
    "L": shapely.box(0, 0, 400, 300) - shapely.box(100, 100, 400, 300),
    "ring": DISC - shapely.Point(20, 0).buffer(60),
    "bar": shapely.box(0, 0, 900, 40),
}


def outlined(points, sound, radius):
    rings, shape = outline(points, sound, Plane.through(points), radius)
    return rings, shape.area


@given(st.sampled_from(sorted(SHAPES)), st.integers(0, 999), st.floats(1e-4, 10))
def test_area_and_perimeter_in_any_pose_and_unit(name, seed, pixel):
    rng, shape = np.random.default_rng(seed), SHAPES[name]
    turn = Rotation.random(rng=rng)
    parts = filling(rng, shape, 1.5), filling(rng, shape.buffer(200) - shape, 12)
    rings, area = outlined(*(turn.apply(part) * pixel + 4e5 for part in parts), 8 * pixel)
    assert len(rings) == 1 + len(shape.interiors)
    assert all(np.array_equal(ring[0], ring[-1]) for ring in rings)
    assert area / pixel**2 == pytest.approx(shape.area, rel=0.04)
    assert sum(distances_along(r)[-1] for r in rings) / pixel == pytest.approx(
        shape.length, rel=0.03
    )


@pytest.mark.parametrize("count", [1, 3, 100])
def test_points_on_a_line_have_an_outline_but_no_area(count):
    rings, area = outlined(np.outer(np.arange(count), [0.6, 0.8, 0]), np.empty((0, 3)), 8)
    assert (len(rings), round(area, 6)) == (1, 0)


@pytest.mark.parametrize("spacing", [2, 7])
def test_sparse_points_and_an_unseen_gap_leave_the_area_whole(spacing):
    points = filling(np.random.default_rng(0), SHAPES["ring"], spacing)
    assert outlined(points, np.empty((0, 3)), 8)[1] == pytest.approx(DISC.area, rel=0.06)


def defects(spall, rust, bend=None):
    rng = np.random.default_rng(0)
    sound = filling(rng, shapely.box(-400, -400, 400, 400) - spall - rust, 5)
    cloud = labelled(
        sound, [(SPALLING, filling(rng, spall - rust, 2)), (CORROSION, filling(rng, rust, 2))], 1
    )
    if bend:
        cloud = replace(cloud, **bend(*cloud.points.T))
    return outline_areas(cloud, cluster(cloud, Clustering()), Outline())


@pytest.mark.parametrize("reach", [100, 150, 220], ids=["inside", "across", "beyond"])
def test_a_bar_belongs_to_its_spall_and_never_splits_it(reach):
    bar = shapely.box(-reach, -15, reach, 15)
    rust, spall, rebar = defects(DISC, bar)
    assert [d.kind for d in (rust, spall, rebar)] == ["corrosion", "spalling", "exposed_rebar"]
    assert sorted(rebar.parts) == [0, 1]
    assert len(spall.polylines) == 1
    assert rust.area == pytest.approx(bar.area, rel=0.08)
    assert spall.area == pytest.approx(DISC.area, rel=0.03)
    assert rebar.area == pytest.approx((DISC | bar).area, rel=0.03)


def test_rust_that_runs_from_the_edge_is_not_exposed_rebar():
    rust, spall = defects(DISC, shapely.box(-30, -350, 30, 0) - DISC)
    assert (rust.kind, spall.kind) == ("corrosion", "spalling")
    assert spall.area == pytest.approx(DISC.area, rel=0.03)


@pytest.mark.parametrize("stain_px", [40, 80, 120])
def test_a_stain_that_runs_from_the_bar_does_not_hide_it(stain_px):
    spall = shapely.box(-100, -150, 100, 150)
    found = defects(
        spall, shapely.box(-100, -10, 100, 10) | shapely.box(-stain_px / 2, -390, stain_px / 2, 0)
    )
    assert [d.kind for d in found] == ["corrosion", "spalling", "exposed_rebar"]
    assert found[1].area == pytest.approx(spall.area, rel=0.06)


def test_a_broad_stain_does_not_join_two_spalls():
    stain = shapely.box(-150, -150, 150, 150)
    found = defects(shapely.box(-380, -150, 380, 150) - stain, stain)
    assert [d.kind for d in found] == ["corrosion", "spalling", "spalling"]


def test_a_thin_spall_that_touches_a_stain_stays():
    assert [d.kind for d in defects(shapely.box(140, -5, 390, 5), DISC)] == [
        "corrosion",
        "spalling",
    ]


def test_a_thin_rim_round_a_stain_is_no_spall():
    (rust,) = defects(DISC.buffer(4), DISC)
    assert rust.kind == "corrosion"


def test_a_hollow_does_not_add_to_the_area():
    def hollow(x, y, _):
        return {"points": np.c_[x, y, -np.maximum(1 - (x**2 + y**2) / 150**2, 0) * 50]}

    assert defects(DISC, shapely.box(300, 300, 380, 380), hollow)[1].area == pytest.approx(
        DISC.area, rel=0.03
    )


@pytest.mark.parametrize("edge", [0, 60, 120, 170])
def test_an_area_round_or_beside_a_corner_is_measured_along_its_faces(edge):
    def corner(x, y, _):
        x = x - edge
        return {
            "points": np.c_[np.minimum(x, 0), y, -np.maximum(x, 0)],
            "normals": np.c_[x > 0, 0 * x, x <= 0],
        }

    assert defects(DISC, shapely.box(300, 300, 380, 380), corner)[1].area == pytest.approx(
        DISC.area, rel=0.06
    )


@pytest.mark.parametrize("radius", [55, 80, 300])
def test_an_area_round_a_column_is_unrolled(radius):
    def column(x, y, _):
        normals = np.c_[np.sin(x / radius), 0 * x, np.cos(x / radius)]
        return {"points": radius * normals + np.outer(y, [0, 1, 0]), "normals": normals}

    area = defects(DISC, shapely.box(300, 300, 380, 380), column)[1].area
    assert area == pytest.approx(DISC.area, rel=0.03)


def test_an_area_that_wraps_a_ball_is_left_empty():
    def ball(x, y, _):
        polar = np.minimum(np.hypot(x, y) / 70, 3.1)
        normals = np.c_[np.sinc(polar / np.pi)[:, None] * np.c_[x, y] / 70, np.cos(polar)]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        return {"points": 70 * normals, "normals": normals}

    found = defects(DISC, shapely.box(900, 900, 980, 980), ball)
    assert [(d.area, d.depth) for d in found if d.kind == "spalling"] == [(None, None)]
