"""From the labels of several views of a flat wall to whole cracks. A pixel is about 1.4 mm."""

import numpy as np
import pytest
import shapely
from scipy.ndimage import gaussian_filter

from fissura.camera import pixel_grid
from fissura.classes import CRACK, SPALLING
from fissura.config import Clustering, Colorization, Cracks, Sensitivity, Width
from fissura.frame import Frame
from fissura.probabilities import Probabilities
from fissura.survey.cluster import cluster
from fissura.survey.colorize import colorize
from fissura.survey.cracks import whole_cracks
from fissura.survey.register import build_register
from fissura.survey.width import measure_widths
from walls import camera, rectangles, surface_of

WALL = surface_of([[0.5, 0, 0.5]], rectangles((-3, 3, -3, 3, 0)))
COURSE = shapely.LineString([(-0.3, 0), (-0.1, 0.02), (0, 0.005), (0.1, 0.02), (0.3, 0)])
GAP = shapely.box(-0.06, -1, 0.06, 1)
STROKE = shapely.LineString([(-0.2, -0.15), (-0.18, 0.15)])
VIEWS = [camera(str(slant), slant) for slant in (-15, 0, 15)]
NOTHING = shapely.LineString()


def drawn(view, shape, width=0.004):
    rays = view.rays(pixel_grid(np.arange(640) + 0.5, np.arange(480) + 0.5))
    on_wall = view.centre - rays * view.centre[1] / rays[..., 1:2]
    return shapely.contains_xy(shape.buffer(width / 2), on_wall[..., 0], on_wall[..., 2])


def found(dark, marked, views=VIEWS, sensitivity=0.5, code=CRACK, chance=255):
    """`marked` has a shape for each view. Returns the register's rows, and the clusters."""
    rng = np.random.default_rng(0)
    marks = {}
    for view, shape in zip(views, marked, strict=True):
        dense = np.zeros((4, 480, 640), np.uint8)
        dense[code] = chance * drawn(view, shape)
        dense[0] = 255 - dense[code]
        marks[view.name] = Probabilities.from_dense(dense)
    greys = {
        view.name: gaussian_filter(150 - 130.0 * drawn(view, dark, 0.002), 0.7)
        + rng.normal(0, 2, (480, 640))
        for view in views
    }
    keen = Sensitivity(crack=sensitivity, spalling=sensitivity)
    cloud = colorize(WALL, views, marks.__getitem__, Colorization(), keen)
    clusters = cluster(cloud, Clustering())
    cracks = whole_cracks(cloud, clusters, views, greys.__getitem__, Cracks(), 40)
    widths = measure_widths(cloud, cracks, views, greys.__getitem__, Width(), 1)
    return build_register(cloud, cracks, widths, [], views, Frame(unit="m")), clusters


def lengths(*arguments, **options):
    return [entry.length_m for entry in found(*arguments, **options)[0]]


def test_a_gap_is_bridged_along_the_crack_in_the_photo():
    (crack,) = found(COURSE, [COURSE - GAP] * 3)[0]
    assert (crack.branches, crack.length_m) == (1, pytest.approx(COURSE.length, rel=0.015))
    assert shapely.distance(COURSE, shapely.points(crack.polylines[0][:, ::2])).max() < 0.003


def test_a_gap_that_the_photo_shows_sound_stays():
    assert lengths(COURSE - GAP, [COURSE - GAP] * 3) == pytest.approx([0.245] * 2, abs=0.008)


@pytest.mark.parametrize("offset", [(0, 0.02), (0.62, 0)], ids=["beside", "in line"])
def test_cracks_two_centimetres_apart_stay_two(offset):
    one = shapely.affinity.scale(COURSE, 0.5 if offset[0] else 1, origin=(-0.3, 0))
    both = one | shapely.affinity.translate(one, 0.32 * bool(offset[0]), offset[1])
    assert lengths(both, [both] * 3) == pytest.approx([one.length] * 2, rel=0.03)


def test_a_stroke_of_one_view_goes_even_across_a_crack():
    assert lengths(COURSE, [COURSE, COURSE | STROKE, COURSE]) == pytest.approx(
        [COURSE.length], rel=0.02
    )


def test_a_dark_line_that_one_view_alone_takes_for_a_crack_goes():
    assert lengths(STROKE, [NOTHING, STROKE, NOTHING]) == []


def test_a_hairline_that_only_the_nearest_view_resolves_stays():
    views = [VIEWS[1], *(camera(f"far{slant}", slant, 2.8) for slant in range(-20, 21, 5))]
    assert lengths(COURSE, [COURSE] + [NOTHING] * 9, views) == pytest.approx(
        [COURSE.length], rel=0.02
    )


def test_confidence_rises_with_the_views_that_agree():
    one, two, three = (
        found(COURSE, marked, VIEWS[: len(marked)])[0][0].confidence
        for marked in ([COURSE], [COURSE] * 2, [COURSE] * 3)
    )
    assert one < two < three
    assert found(COURSE, [COURSE, NOTHING, COURSE])[0][0].confidence < two


@pytest.mark.parametrize(("chance", "expected"), [(45, [0, 0, 1]), (170, [0, 1, 1])])
def test_sensitivity_trades_misses_for_false_alarms(chance, expected):
    for shape, code in ((COURSE, CRACK), (shapely.Point(0, 0).buffer(0.08), SPALLING)):
        results = (found(COURSE, [shape] * 3, VIEWS, s, code, chance) for s in (0.1, 0.5, 0.9))
        assert [len(rows if code == CRACK else areas) for rows, areas in results] == expected


LINE = shapely.LineString([(-0.3, 0), (0.3, 0)])


def test_a_tie_hole_does_not_set_the_greatest_width():
    holed = LINE | shapely.Point(0.1, 0).buffer(0.014)
    (crack,) = found(holed, [holed] * 3)[0]
    assert max(crack.mean_width_mm, crack.max_width_mm) < 3


def test_a_crack_far_wider_than_its_label_is_measured():
    wedge = shapely.Polygon([(-0.3, 0), (0.3, -0.019), (0.3, 0.019)])
    (crack,) = found(wedge, [LINE] * 3)[0]
    assert (crack.mean_width_mm, crack.max_width_mm) == pytest.approx((21, 39), rel=0.06)


@pytest.mark.parametrize(("spacing", "measured"), [(0.05, True), (0.018, False)])
def test_a_mesh_has_its_full_length_or_none(spacing, measured):
    at = spacing * np.arange(-4, 5)
    rows = [[(a, at[0]), (a, at[-1])] for a in at]
    mesh = shapely.MultiLineString([*rows, *np.flip(rows, 2).tolist()])
    assert lengths(mesh, [mesh] * 3) == [pytest.approx(mesh.length, rel=0.03) if measured else None]
