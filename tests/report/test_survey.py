import shutil
from dataclasses import replace

import numpy as np

from fissura.frame import Frame
from fissura.orientation import Orientation
from fissura.register import Entry
from fissura.report.survey import Inspected, write_report
from fissura.survey.coverage import Coverage

LINE = np.array([[-0.3, 0, 0.3], [-0.2, 0, 0.4]])


def page(tmp_path, small, photo, frame, *measures):
    shutil.copy(small.photos / small.views[0].name, tmp_path / photo)
    entries = [
        Entry(n, kind, 0.9, LINE[0], [LINE], 3, photo, [np.ones(2, bool)], np.arange(2), **values)
        for n, (kind, values) in enumerate(measures, 1)
    ]
    views, orientation = [replace(small.views[0], name=photo)], Orientation([photo], ["<b>.jpg"])
    seen = Inspected(Coverage(0.999, 0.5, {0.3: 0.25}), [], {})
    write_report(
        tmp_path / "r.html", "pier", entries, [], tmp_path, views, frame, orientation, seen
    )
    return (tmp_path / "r.html").read_text()


def test_names_stay_text_and_nothing_is_fetched(tmp_path, small):
    text = page(tmp_path, small, "<script>.jpg", Frame(), ("crack", {}))
    assert "&lt;script&gt;.jpg" in text
    assert "&lt;b&gt;.jpg" in text
    assert "<script" not in text
    assert "://" not in text
    assert "There is no scale" in text
    assert "<b>99%</b> of the surface was inspected" in text


def test_totals_count_no_area_twice_and_hide_no_gap(tmp_path, small):
    measures = [
        ("crack", {"length_m": 1.25}),
        ("crack", {"length_m": 2.0}),
        ("spalling", {"area_m2": 0.5}),
        ("spalling", {}),
        ("corrosion", {"area_m2": 0.01}),
        ("corrosion", {"area_m2": 0.02}),
        ("exposed_rebar", {"area_m2": 0.6, "parts": (3, 5)}),
    ]
    totals = page(tmp_path, small, "a.jpg", Frame(unit="m"), *measures).split("<h2>")[0]
    assert "3.25 m" in totals
    assert "0.0200 m²" in totals
    assert "0.5000" not in totals
