from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fissura.config import Element
from fissura.errors import InputError
from fissura.formats.conditions import read_conditions
from fissura.formats.surfaces import write_mesh
from fissura.frame import Frame
from fissura.survey.condition import Grading, graded, suggested
from fissura.survey.quantities import quantities
from registers import LINE, decision, entry
from walls import rectangles

REINFORCED = read_conditions("AASHTO_reinforced")


def crack(mm, sigma=0.001, **values):
    return entry(max_width_mm=mm, max_width_sigma_mm=sigma, **values)


@pytest.mark.parametrize(
    ("table", "defect", "condition", "span"),
    [
        ("aashto_reinforced", crack(0.29), "CS1", None),
        ("aashto_reinforced", crack(0.31), "CS2", None),
        ("aashto_reinforced", crack(1.26), "CS2", None),
        ("aashto_reinforced", crack(1.28), "CS3", None),
        ("aashto_reinforced", crack(1.2, 0.04), "CS2", ("CS2", "CS3")),
        ("aashto_reinforced", crack(0.35, 0.03), "CS2", ("CS1", "CS2")),
        ("aashto_reinforced", crack(None), None, ("CS1", "CS3")),
        ("aashto_reinforced", crack(2, 1, decision=decision(gauge_mm=0.3048)), "CS2", None),
        ("aashto_reinforced", crack(None, decision=decision(gauge_mm=1.27)), "CS2", None),
        ("aashto_prestressed", crack(0.09), "CS1", None),
        ("aashto_prestressed", crack(0.22), "CS2", None),
        ("aashto_prestressed", crack(0.24), "CS3", None),
        ("width_classes", crack(None, decision=decision(gauge_mm=0.3)), "up to 0.3 mm", None),
        ("width_classes", entry(kind="spalling", diameter_m=1), None, None),
        ("aashto_reinforced", entry(kind="spalling", diameter_m=0.1, max_depth_mm=15), "CS2", None),
        ("aashto_reinforced", entry(kind="spalling", diameter_m=0.1, max_depth_mm=40), "CS3", None),
        ("aashto_reinforced", entry(kind="spalling", diameter_m=0.2), "CS3", None),
        ("aashto_reinforced", entry(kind="spalling", diameter_m=0.1), None, ("CS2", "CS3")),
        ("aashto_reinforced", entry(kind="exposed_rebar"), "CS2", None),
    ],
)
def test_the_shipped_tables(table, defect, condition, span):
    assert suggested(defect, read_conditions(table)) == (condition, span)


@given(st.floats(0, 3), st.floats(0, 1), st.floats(-2, 2))
def test_the_range_holds_every_width_within_two_sigma(mm, sigma, off):
    condition, span = suggested(crack(mm, sigma), REINFORCED)
    low, high = span or (condition, condition)
    assert low <= suggested(crack(mm + off * sigma, 0), REINFORCED)[0] <= high


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = "Ours\n\nWhen;Class;Condition\n;Cracks;fine\nWidth ≥ 0,03 cm;crack;Wide\n"
    (path := tmp_path / "t.csv").write_text(text + "area>1 m²;Exposed rebar;wide\n", "utf-8-sig")
    table = read_conditions(str(path))
    assert table.conditions == ("fine", "Wide")
    assert [(each.measure, each.size) for each in table.limits[1:]] == [
        ("width", 0.3),
        ("area", 1e6),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("crack,a,width > 3", "line 2: .* is no limit"),
        ("crack,a,area > 3 mm", "is no limit"),
        ("hole,a,", "none of crack"),
        ("crack,bad,width > 2 mm\ncrack,good,", "from the best to the worst"),
        ("", "has 0 limits"),
    ],
)
def test_a_mistake_in_a_table_is_named(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text(f"class,condition,when\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_conditions(str(tmp_path / "t.csv"))


def test_elements_by_a_box_or_a_mesh_have_their_own_tables(tmp_path):
    write_mesh(tmp_path / "girder.ply", rectangles((0.5, 1.5, -1, 1, 0.002)))
    elements = {
        "pier": Element(boxes=[[(-1, 0.002, -1), (0.05, 1, 1)]]),
        "girder": Element(mesh=tmp_path / "girder.ply", condition="aashto_prestressed"),
    }
    defects = [crack(0.25, number=n, line=LINE + np.array([n, 0, 0])) for n in range(3)]
    done = graded(defects, Grading.read("aashto_reinforced", elements), elements, Frame())
    assert [(e.element, e.condition) for e in done] == [
        ("pier", "CS1"),
        ("girder", "CS3"),
        (None, "CS1"),
    ]


def test_an_engineer_overrides_a_condition_but_only_with_a_known_one():
    grading = Grading(REINFORCED, {})
    (done,) = graded([crack(0.3, 0.1, decision=decision(condition="cs 4"))], grading, {}, Frame())
    assert (done.condition, done.condition_range) == ("CS4", None)
    with pytest.raises(InputError, match=r"r\.csv: defect 1 .* 'CS5'"):
        graded([crack(1, decision=decision(condition="CS5"))], grading, {}, Frame(), "r.csv")


def test_totals_count_no_area_twice_and_hide_no_gap():
    defects = [
        entry(1, length_m=1.25),
        entry(2, length_m=2.0),
        entry(3, length_m=4.0, review="rejected"),
        entry(4, "spalling", area_m2=0.5),
        entry(5, "spalling"),
        entry(6, "corrosion", area_m2=0.125),
        entry(7, "corrosion", area_m2=0.25),
        entry(8, "exposed_rebar", area_m2=0.5625, parts=(4, 6)),
    ]
    found = [
        (q.count, q.length_m, q.area_m2, q.net_area_m2, q.unmeasured) for q in quantities(defects)
    ]
    assert found == [
        (2, 3.25, None, None, 0),
        (2, None, 0.5, 0.5, 1),
        (2, None, 0.375, 0.3125, 0),
        (1, None, 0.5625, 0, 0),
    ]
    defects[-1] = replace(defects[-1], review="rejected")
    assert sum(q.net_area_m2 or 0 for q in quantities(defects)) == 0.8125


def test_a_limit_is_straddled_in_a_table_without_a_best_condition(tmp_path):
    (tmp_path / "t.csv").write_text("class,condition,when\ncrack,repair,width > 0.3 mm\n")
    table = read_conditions(str(tmp_path / "t.csv"))
    assert suggested(crack(0.29, 0.05), table) == (None, ("none", "repair"))
    assert suggested(crack(0.1, 0.05), table) == (None, None)
