"""Decisions find their defects again, or are listed."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fissura.config import Survey
from fissura.formats.photos import Album, Photo
from fissura.frame import Frame
from fissura.survey.anchors import anchor_of
from fissura.survey.remeasuring import Remeasurer
from fissura.survey.review import reviewed
from fissura.synthetic.points import labelled
from registers import decision, entry
from walls import camera, rectangles, surface_of

VIEW = camera("a.jpg")


def line(start, end, z=0.0, y=0.0):
    return np.linspace([start, y, z], [end, y, z], 40)


def ring(radius):
    angle = np.linspace(0, 2 * np.pi, 40)
    return radius * np.c_[np.cos(angle), 0 * angle, np.sin(angle)]


def decided(number, points, verdict="rejected", kind="crack"):
    return decision(number, verdict, anchor_of(entry(0, kind, points), VIEW, "ab"), kind)


def applied(found, *decisions, name="a.jpg", digest="ab"):
    found = [replace(e, members=40 * n + np.arange(40)) for n, e in enumerate(found)]
    cloud = labelled(np.concatenate([e.polylines[0] for e in found]), [], 1e-3)
    cloud = replace(cloud, good_views=np.zeros((0, 4), np.int32))
    album = Album(Path(), [Photo(name, VIEW.lens.size, "", digest, 1)])
    surface = surface_of([[0, 0, 0]], rectangles((-2, 2, -2, 2, 0)))
    tool = Remeasurer(
        cloud, surface, [replace(VIEW, name=name)], album, Frame(), Survey(photos="p")
    )
    entries, unapplied = reviewed(found, list(decisions), tool)
    return {e.id: e for e in entries}, [each.decision.id for each in unapplied]


def test_the_id_follows_the_defect_and_not_its_neighbour():
    beside, own = entry(1, line=line(-0.2, 0.2, 0.02)), entry(2, line=line(-0.15, 0.22, 0.003))
    entries, unapplied = applied([beside, own], decided(1, line(-0.2, 0.2)))
    assert not unapplied
    assert (entries[1].review, entries[1].position[2], entries[2].review) == (
        "rejected",
        0.003,
        None,
    )


@pytest.mark.parametrize(
    "found",
    [
        entry(line=line(-0.1, 0.1, 0.02)),  # a neighbour
        entry(line=line(-0.1, 0.4)),  # grown into something else
        entry(line=line(-0.1, -0.05)),  # a crumb of it
        entry(line=line(-0.15, 0.15, y=0.5)),  # behind the wall, on the same pixels
        entry(kind="corrosion", line=ring(0.1)),
    ],
)
def test_a_decision_without_its_defect_is_listed_and_keeps_its_id(found):
    entries, unapplied = applied([found], decided(1, line(-0.1, 0.1)))
    assert (unapplied, list(entries), entries[2].review) == ([1], [2], None)


def test_a_crack_that_goes_on_far_outside_the_photo_is_another():
    assert applied([entry(line=line(0.2, 1.6))], decided(1, line(0.2, 0.45)))[1] == [1]


def test_a_photo_is_known_by_its_content_or_its_name():
    found, made = [entry(line=line(-0.1, 0.1))], decided(1, line(-0.1, 0.1))
    assert not applied(found, made, name="renamed.jpg")[1]
    assert not applied(found, made, digest="cd")[1]
    assert applied(found, made, name="other.jpg", digest="cd")[1] == [1]


@pytest.mark.parametrize("second_from", [-0.08, 0.05])
def test_opposite_decisions_on_one_defect_both_wait(second_from):
    made = decided(1, line(-0.1, 0.04)), decided(2, line(second_from, 0.1), "accepted")
    entries, unapplied = applied([entry(line=line(-0.1, 0.1))], *made)
    assert (unapplied, entries[3].review) == ([1, 2], None)


def test_exposed_rebar_falls_with_its_bar():
    found = [entry(1, "spalling", ring(0.1)), entry(2, "corrosion", ring(0.03))]
    found.append(entry(3, "exposed_rebar", ring(0.1), parts=(1, 2)))
    entries, _ = applied(found, decided(9, ring(0.033), kind="corrosion"))
    assert [entries[number].counts for number in (1, 9, 3)] == [True, False, False]
    assert entries[3].parts == (1, 9)


@pytest.mark.parametrize(
    ("verdicts", "reviews", "listed"),
    [
        (["added"], {5: "added"}, []),
        (["rejected"], {1: None, 5: "rejected"}, []),
        (["added", "added"], {5: "added"}, [6]),
    ],
)
def test_a_drawing_over_a_found_defect_counts_once(verdicts, reviews, listed):
    anchor = decided(0, ring(0.1), kind="corrosion").anchor
    drawn = (decision(5 + n, v, anchor, None, new_kind="corrosion") for n, v in enumerate(verdicts))
    entries, unapplied = applied([entry(1, "corrosion", ring(0.1))], *drawn)
    assert ({number: e.review for number, e in entries.items()}, unapplied) == (reviews, listed)
