import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from fissura.polylines import distances_along, resampled
from fissura.survey import contraction
from fissura.survey.centre_line import centre_lines
from fissura.survey.graph import graph_of
from fissura.synthetic.points import band

FORK = [np.array([[0, 0], [200, 10], [400, 0.0]]), np.array([[200, 10], [300, 180.0]])]


def length(lines):
    return sum(distances_along(line)[-1] for line in lines)


def test_the_solver_minimises_equation_2():
    rng = np.random.default_rng(0)
    points, attraction = rng.normal(size=(60, 3)), rng.uniform(1, 3, 60)
    operator = contraction.laplacian(points, 1.2)
    stacked = np.r_[4 * operator.toarray(), np.diag(attraction)]
    expected = np.linalg.lstsq(stacked, np.r_[np.zeros((60, 3)), attraction[:, None] * points])[0]
    np.testing.assert_allclose(
        contraction.solve(operator, points, 4, attraction), expected, atol=1e-9
    )


def test_a_band_collapses_onto_its_axis():
    points = band(np.random.default_rng(0), [np.array([[0, 0], [100, 0]])], 4, 1)
    contracted = contraction.contract(points, 2.3)
    assert contracted[:, 1].std() < 0.1 * points[:, 1].std()
    assert np.ptp(contracted[:, 0]) > 90


@given(st.integers(0, 999), st.floats(2, 30), st.floats(1e-4, 10))
def test_a_fork_gives_three_polylines_of_the_true_length(seed, width, pixel):
    rng = np.random.default_rng(seed)
    turn = Rotation.random(rng=rng)
    lines = centre_lines(turn.apply(band(rng, FORK, width, 1)) * pixel + 4e5, pixel)
    assert len(lines) == 3
    assert len({tuple(line[end]) for line in lines for end in (0, -1)}) == 4
    assert length(lines) / pixel == pytest.approx(length(FORK), rel=0.04)
    flat = turn.inv().apply((np.concatenate(lines) - 4e5) / pixel)
    assert KDTree(resampled(FORK, 0.2)).query(flat[:, :2])[0].max() < max(2, width / 2)


def test_a_crack_round_a_corner_stays_on_the_surface():
    along, up, _ = band(np.random.default_rng(0), [np.array([[-200, 0], [200, 60]])], 5, 1).T
    (line,) = centre_lines(np.c_[np.minimum(along, 0), np.maximum(along, 0), up], 1)
    assert np.abs(line[:, :2]).min(1).max() < 1.5
    assert length([line]) == pytest.approx(np.hypot(400, 60), rel=0.02)


def test_a_failing_solver_drops_no_crack(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("Factor is exactly singular")

    monkeypatch.setattr(contraction, "splu", fail)
    lines = centre_lines(band(np.random.default_rng(0), FORK, 4, 1), 1)
    assert length(lines) == pytest.approx(length(FORK), rel=0.1)


@pytest.mark.parametrize("count", [1, 2, 3, 12, 200])
def test_points_on_one_line_give_that_line(count):
    (line,) = centre_lines(np.outer(np.arange(count), [0.6, 0.8, 0]), 1)
    assert length([line]) == pytest.approx(count - 1, abs=2)


def test_a_closed_mesh_keeps_its_length():
    grid = [np.array([[0, n], [240, n]]) for n in (0, 80, 160, 240)]
    grid += [line[:, ::-1] for line in grid]
    points = band(np.random.default_rng(0), grid, 5, 1)
    assert length(centre_lines(points, 1)) == pytest.approx(length(grid), rel=0.025)
    for loops, free_ends in ((True, {0}), (False, range(9, 19))):
        graph = graph_of(centre_lines(points, 1, loops))[0]
        assert sum(len(links) == 1 for links in graph) in free_ends


def test_a_plain_ring_is_one_closed_line():
    angle = np.linspace(0, 2 * np.pi, 100)
    ring = [90 * np.c_[np.cos(angle), np.sin(angle)]]
    (line,) = centre_lines(band(np.random.default_rng(0), ring, 5, 1), 1)
    assert (line[0] == line[-1]).all()
    assert length([line]) == pytest.approx(length(ring), rel=0.01)
