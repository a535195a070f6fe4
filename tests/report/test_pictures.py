import re

import numpy as np
import pytest
from PIL import Image, ImageOps

from fissura.exports.labels import placed
from fissura.formats.conditions import read_conditions
from fissura.register import WidthSample
from fissura.report.closeups import closeup
from fissura.report.drawing import stretches, turning, upright
from fissura.report.width_chart import width_chart
from registers import entry
from walls import camera


def vertices(path):
    return np.array(re.findall(r"-?\d+", path), float).reshape(-1, 2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_and_its_lines_turn_as_exif_says(orientation):
    pixels = np.arange(12, dtype=np.uint8).reshape(3, 4)
    image = Image.fromarray(pixels)
    image.getexif()[0x0112] = orientation
    shown = np.array(ImageOps.exif_transpose(image))
    np.testing.assert_array_equal(upright(pixels, orientation), shown)
    x, y = (turning(orientation, (4, 3)) @ [1.5, 0.5, 1]).astype(int)
    assert shown[y, x] == pixels[0, 1]


@pytest.mark.parametrize("slant_deg", [0, 50])
def test_the_scale_bar_is_as_long_as_it_says(slant_deg):
    ruler = entry(line=np.linspace([-0.05, 0, 0], [0.05, 0, 0], 3))
    picture = closeup(np.zeros((480, 640, 3), np.uint8), camera("a", slant_deg), 1, ruler, 1, 1e5)
    length, text = picture.bar
    drawn = np.ptp(vertices(picture.strokes[0].path)[:, 0])
    assert 100 * length / drawn == pytest.approx(float(text.removesuffix(" mm")), rel=0.01)


def widening():
    line = np.linspace([0, 0, 0], [1.0, 0, 0], 101)
    samples = [
        WidthSample(p, 0.25 if p[0] < 0.5 else 1.5, 0.1, "a") for p in line[1:] - [0.005, 0, 0]
    ]
    return entry(line=line, widths=samples, mean_width_mm=0.9)


def test_a_crack_changes_its_pen_where_it_widens():
    found = [(pen.name, run.start, run.stop) for pen, _, run in stretches(widening())]
    assert found == [("crack 0.2 to 0.3 mm", 0, 51), ("crack 1 to 2 mm", 50, 101)]


def test_the_chart_reads_true_against_its_ticks():
    chart = width_chart(widening(), 10, read_conditions("aashto_reinforced"))
    to_mm = np.poly1d(np.polyfit(*np.array(chart.up, float).T, 1))
    assert to_mm(vertices(chart.line)[[0, -1], 1]) == pytest.approx([0.25, 1.5], abs=0.02)
    assert to_mm(vertices(chart.band)[:, 1].min()) == pytest.approx(1.7, abs=0.02)
    assert to_mm([at for at, _, _ in chart.limits]) == pytest.approx([0.305, 1.27], abs=0.02)


def test_labels_of_one_place_do_not_cover_each_other():
    labels = placed([("12", np.array([50.0, 50]))] * 8, [], np.array([100, 100]), 2.5)
    apart = np.abs([(a.x - b.x, a.y - b.y) for a in labels for b in labels if a is not b])
    assert (apart > [4.6, 3.5]).any(1).all()
