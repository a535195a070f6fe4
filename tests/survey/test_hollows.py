from dataclasses import replace

import numpy as np
import pytest
import shapely

from fissura.classes import CORROSION, SPALLING
from fissura.config import Clustering, Doubt, Outline
from fissura.survey.areas import outline_areas
from fissura.survey.cluster import cluster
from fissura.survey.hollows import without_flat_spalls
from fissura.synthetic.points import filling, labelled

NOWHERE = shapely.Polygon()


@pytest.mark.parametrize(
    ("depth", "confidence", "spalls"), [(0, 0.7, 1), (0, 0.95, 2), (4, 0.55, 2)]
)
def test_only_a_doubtful_flat_spall_without_a_bar_is_dropped(depth, confidence, spalls):
    rng, bar = np.random.default_rng(0), shapely.box(220, -8, 380, 8)
    lone = filling(rng, shapely.Point(0, 0).buffer(60), 2)
    lone[:, 2] = depth * ((lone**2).sum(1) / 60**2 - 1) + rng.normal(0, 0.3, len(lone))
    round_bar = filling(rng, shapely.Point(300, 0).buffer(100) - bar, 2)
    damage = [(SPALLING, lone), (SPALLING, round_bar), (CORROSION, filling(rng, bar, 2))]
    cloud = labelled(np.empty((0, 3)), damage, 1)
    cloud.confidence[:] = confidence
    areas = without_flat_spalls(
        cloud, outline_areas(cloud, cluster(cloud, Clustering()), Outline()), Doubt()
    )
    assert [area.kind for area in areas].count("spalling") == spalls
    (rebar,) = (area for area in areas if area.parts)
    assert sum(len(areas[part].members) for part in rebar.parts) > len(rebar.members)
    assert [areas[part].kind for part in rebar.parts] == ["spalling", "corrosion"]


def spall_on(place, marked, spacing=6, unseen=NOWHERE, back=None, sampled=0):
    """`place` takes flat points (n, 3) to the damaged surface and its normals."""
    rng = np.random.default_rng(1)
    flat = filling(rng, shapely.box(-400, -400, 400, 400) - unseen, spacing)
    flat = np.r_[flat, flat] if back else flat
    cloud = labelled(flat, [(SPALLING, filling(rng, marked, 2))], 1)
    cloud.label[: len(flat)][shapely.contains_xy(marked, flat[:, :2])] = SPALLING
    points, normals = place(*cloud.points.T[:2])
    points[: len(flat)] += rng.normal(0, 0.3, flat.shape)
    if back:
        behind = slice(len(flat) // 2, len(flat))
        points[behind, 2], normals[behind], cloud.label[behind] = -back, [0, 0, -1], 0
    cloud = replace(cloud, points=points, normals=normals.astype(np.float32), sampled=sampled)
    (spall,) = outline_areas(cloud, cluster(cloud, Clustering()), Outline())
    return spall


def bowl(x, y, depth=30):
    sunk = depth * np.maximum(1 - (x**2 + y**2) / 120**2, 0)
    return np.c_[x, y, -sunk], np.c_[0 * x, 0 * x, 1 + 0 * x]


DISC = shapely.Point(0, 0).buffer(120)


@pytest.mark.parametrize(("depth", "back"), [(30, None), (5, None), (15, 35)])
def test_the_depth_and_the_volume_of_a_bowl(depth, back):
    spall = spall_on(lambda x, y: bowl(x, y, depth), DISC, back=back)
    assert (spall.depth, spall.volume) == pytest.approx((depth, DISC.area * depth / 2), rel=0.05)


@pytest.mark.parametrize("fault", [{"unseen": shapely.Point(0, 0).buffer(45)}, {"sampled": 10**6}])
def test_a_hollow_without_measured_points_in_its_middle_has_no_depth(fault):
    assert spall_on(bowl, DISC, **fault).depth is None


def test_an_edge_that_is_broken_off():
    """A flat break 60 along each face, and 240 long."""

    def chamfer(x, y):
        cut = (np.abs(x) < 60) & (np.abs(y) < 120)
        points = np.c_[np.minimum(x, 0), y, -np.maximum(x, 0)]
        points[cut] = np.c_[(x - 60) / 2, y, -(x + 60) / 2][cut]
        return points, np.c_[x > 0, 0 * x, x <= 0]

    spall = spall_on(chamfer, shapely.box(-60, -120, 60, 120), 4)
    expected = 120 * 240, 30, 60 * 60 / 2 * 240
    assert (spall.area, spall.depth, spall.volume) == pytest.approx(expected, rel=0.06)


def test_the_hollow_extends_an_outline():
    marked = DISC & shapely.box(-200, -200, 30, 200)
    spall = spall_on(bowl, marked)
    assert marked.area < 0.67 * DISC.area < 0.9 * DISC.area < spall.area < 1.02 * DISC.area
    assert spall.volume == pytest.approx(DISC.area * 15, rel=0.06)


def test_a_groove_does_not():
    def grooved(x, y):
        points, normals = bowl(x, y)
        points[:, 2] = np.minimum(points[:, 2], -15 * (np.abs(y) < 12))
        return points, normals

    assert spall_on(grooved, DISC).area == pytest.approx(DISC.area, rel=0.03)


@pytest.mark.parametrize(("depth", "spacing"), [(30, 60), (0, 6)], ids=["coarse", "older"])
def test_a_surface_that_does_not_show_the_hollow_gives_no_depth(depth, spacing):
    spall = spall_on(lambda x, y: bowl(x, y, depth), DISC, spacing)
    assert (spall.depth, spall.volume) == (None, None)
    assert spall.area == pytest.approx(DISC.area, rel=0.04)
