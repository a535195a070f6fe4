import numpy as np
import pytest

from fissura.camera import unit
from fissura.raycast import Caster
from fissura.survey.given_surface import cloud_surface
from walls import camera

VIEW = camera("a", 30)


def misses(points, targets):
    """How far from each target a ray to it meets the mesh."""
    mesh = cloud_surface(points, None, [VIEW], 0.0002).mesh
    rays = targets - VIEW.centre
    return np.abs(
        Caster(mesh).cast(VIEW.centre, unit(rays)).distance - np.linalg.norm(rays, axis=1)
    )


def wall(flat):
    return np.c_[flat[:, 0], 0 * flat[:, 0], flat[:, 1]]


def corner(flat):
    return np.c_[np.minimum(flat[:, 0], 0), np.maximum(flat[:, 0], 0), flat[:, 1]]


GRID = np.mgrid[-0.1:0.1:0.005, -0.1:0.1:0.005].reshape(2, -1).T + 0.0021
RNG = np.random.default_rng(0)
TARGETS = RNG.uniform(-0.08, 0.08, (4000, 2))


@pytest.mark.parametrize(
    "flat",
    [GRID, GRID * [1, 3], RNG.uniform(-0.1, 0.1, (1600, 2))],
    ids=["grid", "lines", "random"],
)
def test_a_wall_has_no_holes(flat):
    assert np.mean(misses(wall(flat), wall(TARGETS)) < 1e-5) > 0.998


def test_an_opening_stays_open():
    kept = GRID[np.abs(GRID).max(1) > 0.04]
    assert np.isinf(misses(wall(kept), wall(TARGETS / 4))).all()


def test_an_edge_stays_sharp_and_noise_shrinks():
    rng = np.random.default_rng(1)
    points = corner(GRID + rng.uniform(-0.0015, 0.0015, GRID.shape))
    points += rng.normal(0, 0.0003, points.shape)
    assert np.median(misses(points, corner(TARGETS * [0.01, 1] - [0.0008, 0]))) < 0.0004
    assert np.median(misses(points, corner(TARGETS * [0.4, 1] - [0.045, 0]))) < 0.0001
