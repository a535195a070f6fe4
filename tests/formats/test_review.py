import csv

import pytest

from fissura.errors import InputError
from fissura.formats.review import COLUMNS, read_review, review_row

ROW = dict.fromkeys(COLUMNS, "") | {
    "id": "7",
    "found_as": "crack",
    "decision": "rejected",
    "reviewer": "Ada",
    "date": "2027-03-04",
    "photo": "a.jpg",
    "digest": "sha256:12e4",
    "share": "0.5",
    "shape": "MULTILINESTRING ((1 2,30.5 40))",
}


def read(tmp_path, *rows, delimiter=","):
    with (path := tmp_path / "review.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(ROW | row for row in rows)
    return read_review(path)


@pytest.mark.parametrize(
    "typed",
    [
        {"decision": "Reject", "found_as": "Crack", "id": "7,0", "share": "0,5"},
        {"date": "4.3.2027"},
        {"date": "4 March 2027"},
        {"date": "2027/03/04"},
        {"date": "4-Mar-27"},
    ],
)
def test_a_spreadsheet_gives_the_same_decision(tmp_path, typed):
    assert read(tmp_path, typed, delimiter=";") == read(tmp_path, {})


def test_a_decision_survives_the_page(tmp_path):
    row = {"note": '\'=1+1\nand, "more"', "gauge_mm": "0.3", "date": "2027-03-04T10:11:12+01:00"}
    (first,) = read(tmp_path, row, {"id": "8", "decision": "", "reviewer": "", "shape": ""})
    assert (first.note, first.gauge_mm, first.date) == (row["note"][1:], 0.3, row["date"])
    assert read(tmp_path, review_row(7, "crack", first.anchor, first)) == [first]


def test_a_new_class_alone_reclassifies(tmp_path):
    assert read(tmp_path, {"decision": "", "new_class": "Spalling"})[0].verdict == "reclassified"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"date": "03/04/2027"}, "more than one way"),
        ({"date": "March 2027"}, "more than one way"),
        ({"date": "27/03/04"}, "more than one way"),
        ({"date": "soon"}, "not a date"),
        ({"reviewer": ""}, "who decided"),
        ({"decision": "maybe"}, "none of accepted"),
        ({"decision": "reclassified"}, "new_class"),
        ({"gauge_mm": "0.3 mm"}, "not a plain number"),
        ({"gauge_mm": "-1"}, "cannot read"),
        ({"id": "1.5"}, "no whole number"),
        ({"shape": ""}, "Save the file from report.html"),
        ({"shape": "LINESTRING (1 2, 3"}, "missing or broken"),
        ({"shape": "POLYGON ((0 0, 9 0, 9 9, 0 0))"}, "the line that places"),
        ({"shape": "LINESTRING (0 0, 9999999 0)"}, "far outside"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=rf"review\.csv, line 2: .*{message}"):
        read(tmp_path, row)


def test_two_decisions_on_one_defect_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: a second decision on defect 7"):
        read(tmp_path, {}, {"decision": "accepted"})
