import numpy as np
import pytest
import shapely

from fissura.classes import CRACK
from fissura.cloud import Defect, Widths
from fissura.config import Clustering
from fissura.frame import Frame
from fissura.survey.cluster import cluster
from fissura.survey.cracks import trace_cracks
from fissura.survey.register import build_register, direction_deg, widest
from fissura.synthetic.points import filling, labelled
from walls import camera

NAN = np.nan


def samples(widths, polyline=0):
    count = len(widths)
    return Widths(
        np.zeros((count, 3)),
        np.array(widths, float),
        np.zeros(count),
        np.zeros(count, int),
        np.broadcast_to(polyline, count),
    )


def test_pores_do_not_set_the_greatest_width():
    assert widest(samples([1, 1, 5, NAN, NAN, 5, 1, 1])) == 1
    assert widest(samples([1, 1, 5, 5, 1, 1], [0, 0, 0, 1, 1, 1])) == 1
    assert widest(samples([1, 3, 4, 1])) == 3
    assert np.isnan(widest(samples([0.3, 4])))


@pytest.mark.parametrize(("breadth", "length_m"), [(6, pytest.approx(0.3, rel=0.02)), (300, None)])
def test_a_crack_has_a_length_but_a_blot_has_none(breadth, length_m):
    points = filling(np.random.default_rng(0), shapely.box(0, 0, 300, breadth), 1)
    cloud = labelled(np.zeros((1, 3)), [(CRACK, points)], 1)
    cracks = trace_cracks(cloud, cluster(cloud, Clustering()))
    (entry,) = build_register(
        cloud, cracks, [samples([1, 2, 3])], [], [camera("a")], Frame(unit="mm")
    )
    assert entry.length_m == length_m


def line_at(degrees, length=900):
    return np.outer([0, length], [np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))])


TURN = np.linspace(0, 2, 200)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([line_at(0)], 0),
        ([line_at(-30)], 30),
        ([line_at(90)], 90),
        ([line_at(10), line_at(170)], 0),
        ([np.c_[500 * np.cos(TURN), 500 * np.sin(TURN), 500 * TURN]], 45),  # round a column
        ([line_at(0), line_at(90)], None),
    ],
)
def test_the_main_direction(lines, expected):
    assert direction(lines, [0, 1, 0]) == pytest.approx(expected, abs=0.5)
    assert direction(lines, [0, 1, 0], up=None) is None


def direction(lines, normals, up=(0, 0, 1)):
    cloud = labelled(np.empty((0, 3)), [(CRACK, np.concatenate(lines))], 1)
    cloud.normals[:] = normals
    return direction_deg(cloud, Defect("crack", np.arange(len(cloud.points)), 1, lines), up)


@pytest.mark.parametrize("degrees", [30, 45, 60])
def test_a_crack_keeps_its_direction_all_round_a_column(degrees):
    turn = np.linspace(0, 6, 300)
    outward = np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    line = 300 * (outward + np.outer(turn / np.tan(np.radians(degrees)), [0, 0, 1]))
    assert direction([line], outward) == pytest.approx(degrees, abs=0.5)
