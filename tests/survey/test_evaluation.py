import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fissura.polylines import resampled
from fissura.survey.evaluation import STEP_M, TOLERANCES_M, average_precision, scores


def line(start, end, aside=0.0, vertices=2):
    return [np.c_[np.linspace(start, end, vertices), np.full(vertices, aside), np.zeros(vertices)]]


def test_a_line_counts_from_the_tolerance_that_reaches_it():
    assert scores([line(0, 1)], [line(0, 1, 0.015)]) == [(0, 0)] * 2 + [(1, 1)] * 4


def test_the_spacing_of_vertices_does_not_matter():
    found = [line(0, 0.6), line(5, 5.5, vertices=900)]
    assert scores([line(0, 1)], found)[1] == pytest.approx((0.61 / 1.5, 1), abs=0.002)


@given(st.integers(0, 999))
def test_iou_follows_equations_3_to_5(seed):
    true, found = np.random.default_rng(seed).uniform(0, 0.15, (2, 2, 1, 3, 3))
    distance = cdist(*(resampled(list(side[:, 0]), STEP_M) for side in (true, found)))
    for tolerance, (iou, _) in zip(TOLERANCES_M, scores(list(true), list(found)), strict=True):
        hit, missed = (distance.min(1) <= tolerance).sum(), (distance.min(1) > tolerance).sum()
        assert iou == pytest.approx(hit / (hit + missed + (distance.min(0) > tolerance).sum()))


def test_average_precision_by_hand():
    # A hit, the same defect again, a near miss and a hit, of three true defects.
    overlaps = np.array([[0.9, 0, 0], [0.8, 0, 0], [0, 0.4, 0], [0, 0, 0.5]])
    assert average_precision(overlaps) == pytest.approx((1 + 2 / 4) / 3)


def test_nothing_to_compare_gives_no_figure():
    assert np.isnan(scores([], [])).all()
    assert scores([line(0, 1)], [])[0] == (0, 0)
    assert scores([], [line(0, 1)])[0][0] == 0
