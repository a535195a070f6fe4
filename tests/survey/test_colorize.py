from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from fissura.camera import Lens
from fissura.classes import BACKGROUND, CORROSION, CRACK, IGNORE, SPALLING
from fissura.cloud import Cloud
from fissura.config import Colorization
from fissura.probabilities import Probabilities
from fissura.survey.colorize import colorize
from fissura.survey.given_surface import mesh_surface
from walls import LENS, camera, rectangles, surface_of

WALL = (-3, 3, -3, 3, 0)
ORIGIN = surface_of([[0, 0, 0]], rectangles(WALL))


def coloured(surface, shots, weighting="default"):
    marks = {
        view.name: Probabilities.from_labels(
            np.broadcast_to(np.uint8(labels), view.lens.size[::-1])
        )
        for view, labels in shots
    }
    return colorize(
        surface, [v for v, _ in shots], marks.__getitem__, Colorization(weighting=weighting)
    )


@pytest.mark.parametrize(
    "lens",
    [
        LENS,
        Lens(
            "FULL_OPENCV",
            640,
            480,
            (600, 610, 330, 235, -0.2, 0.05, 0.002, 0.001, 0.01, 0.02, 0, 0),
        ),
        Lens("OPENCV_FISHEYE", 640, 480, (330, 330, 320, 240, 0.02, 0.01, 0, 0)),
        Lens("FOV", 640, 480, (500, 500, 320, 240, 0.8)),
    ],
    ids=lambda lens: lens.model,
)
def test_one_view_gives_each_point_the_label_of_its_exact_pixel(lens):
    rng = np.random.default_rng(0)
    view, labels = camera("a", lens=lens), rng.integers(0, 4, (480, 640))
    points = rng.uniform(-1, 1, (20_000, 3)) * [1.1, 0, 1.1]
    pixels = view.project(points)
    seen = ((pixels >= 0) & (pixels < lens.size)).all(1) & (
        np.linalg.norm(points, axis=1) < np.tan(np.radians(50))
    )
    expected = np.full(len(points), IGNORE)
    expected[seen] = labels[tuple(pixels[seen].astype(int).T[::-1])]
    cloud = coloured(surface_of(points, rectangles(WALL)), [(view, labels)], "paper")
    assert (cloud.label[: len(points)] == expected)[seen].mean() > 0.97
    assert (cloud.label[: len(points)][~seen] == IGNORE).mean() > 0.999


def test_a_hidden_point_takes_no_label_from_what_hides_it():
    mesh = rectangles(WALL, (-0.02, 0.02, -1, 1, -0.1))
    surface = surface_of([[0, 0, 0], [0, -0.1, 0], [0.1, 0, 0]], mesh)
    rusty = camera("a"), CORROSION
    assert coloured(surface, [rusty]).label[:3].tolist() == [IGNORE, CORROSION, CORROSION]
    cloud = coloured(surface, [rusty, (camera("b", 40, 2), BACKGROUND)])
    assert (cloud.label[0], cloud.views[0], cloud.best_view[0]) == (BACKGROUND, 1, 1)


def test_the_paper_counts_views_within_fifty_degrees_equally():
    near = camera("near", 0, 0.5), SPALLING
    far = [(camera(f"far{slant}", slant, 2), BACKGROUND) for slant in (-45, 45)]
    oblique = [(camera(f"oblique{slant}", slant), SPALLING) for slant in (-55, 55)]
    cloud = coloured(ORIGIN, [near, *far, *oblique], "paper")
    assert (cloud.label[0], cloud.views[0]) == (BACKGROUND, 3)
    assert cloud.confidence[0] == pytest.approx(2 / 3)
    assert coloured(ORIGIN, [near, *far]).label[0] == SPALLING


def test_ignored_pixels_do_not_vote():
    cloud = coloured(ORIGIN, [(camera("a"), IGNORE), (camera("b", 30, 3), SPALLING)])
    assert (cloud.label[0], cloud.views[0]) == (SPALLING, 1)


def test_a_thin_crack_survives_misalignment_on_a_surface_of_two_triangles():
    shots = []
    for slant, shift in ((-10, -2), (0, 0), (10, 2)):
        labels = np.zeros((480, 640))
        labels[240 + shift, 220:420] = CRACK
        shots.append((camera(str(slant), slant), labels))
    cloud = coloured(ORIGIN, shots)
    crack = cloud.points[cloud.label == CRACK]
    line = np.outer(np.linspace(-0.13, 0.13, 200), [1, 0, 0])
    assert KDTree(crack).query(line)[0].max() < 2 / 700
    assert np.abs(crack[:, 1:]).max() < 3 / 700
    assert not (coloured(ORIGIN, shots, "paper").label == CRACK).any()


def test_slabs_give_the_labels_of_the_whole():
    rng, screen = np.random.default_rng(0), (0.1, 0.3, -1, 1, -0.4)
    surface = surface_of(rng.uniform(-1, 1, (5000, 3)) * [1.5, 0, 0.3], rectangles(WALL, screen))
    views = [replace(camera(str(x), 30), centre=np.array([x + 0.5, -0.9, 0])) for x in (-1, 0, 1)]
    marks = Probabilities.from_labels(np.uint8(2 * (np.indices((480, 640))[1] // 80 == 3)))
    whole, *parts = (
        colorize(surface, views, lambda _: marks, Colorization(), part=part)
        for part in ((0, 1), (0, 3), (1, 3), (2, 3))
    )
    merged = Cloud.merged(parts)
    assert merged.surface_count == 5000 and len(merged.good_views) == len(whole.good_views) > 1000
    rows = [np.lexsort(cloud.points.T) for cloud in (whole, merged)]
    for column in ("points", "label", "views", "best_view"):
        np.testing.assert_array_equal(
            getattr(whole, column)[rows[0]], getattr(merged, column)[rows[1]]
        )


def test_a_slab_keeps_the_photos_of_its_large_triangles():
    detail = [(9 + n / 2000, 9 + (n + 1) / 2000, 0, 0.001, -0.01) for n in range(2000)]
    surface, view = mesh_surface(rectangles((-10, 10, -0.5, 0.5, 0), *detail), 0.01), camera("a")
    marks = Probabilities.from_labels(np.full(LENS.size[::-1], SPALLING, np.uint8))
    whole, *slabs = (
        len(colorize(surface, [view], lambda _: marks, Colorization(), part=part).good_views)
        for part in ((0, 1), (0, 2), (1, 2))
    )
    assert sum(slabs) == whole > 1000
