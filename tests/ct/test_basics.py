"""The grey scale, blocks, eigenvalues and scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fissura.ct.blocks import read
from fissura.ct.evaluation import evaluate
from fissura.ct.grey import MATERIAL, SPREAD, normalised
from fissura.ct.hessian import symmetric_eigenvalues

seeds = st.integers(0, 2**31)


@given(st.lists(st.tuples(*[st.integers(1, 12)] * 3), min_size=3, max_size=3), st.integers(0, 20))
def test_a_block_is_cut_from_the_mirrored_volume(axes, halo):
    volume = np.random.default_rng(0).random([n for n, _, _ in axes])
    spans = [(start % n, min(start % n + length, n)) for n, start, length in axes]
    expected = np.pad(volume, halo, "symmetric")[tuple(slice(a, b + 2 * halo) for a, b in spans)]
    block = read(volume, tuple(slice(a - halo, b + halo) for a, b in spans))
    np.testing.assert_array_equal(block, expected)


@given(seeds, st.sampled_from([(1, 1, 1), (0, 0, 1), (1, 1, 0), (0, 0, 0), (3, -2, 1), (5, 5, -1)]))
def test_eigenvalues_also_of_degenerate_matrices(seed, values):
    rng = np.random.default_rng(seed)
    values = np.array(values) * 10 ** rng.uniform(-3, 4)
    turns = np.linalg.qr(rng.normal(size=(40, 3, 3)))[0]
    matrices = (turns * values) @ turns.swapaxes(1, 2)
    entries = matrices[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].T.astype(np.float32, order="C")
    expected = values[np.argsort(np.abs(values))]
    error = np.abs(symmetric_eigenvalues(entries).T - expected).max()
    assert error <= 1e-3 * np.abs(values).max()


@given(seeds, st.integers(3, 20))
def test_scores_agree_with_distance_transforms(seed, block):
    mask, truth = np.random.default_rng(seed).random((2, 11, 14, 9)) < 0.03
    to_mask, to_truth = (ndimage.distance_transform_edt(~each) for each in (mask, truth))
    for score in evaluate(mask, truth, block):
        precision = np.mean(to_truth[mask] <= score.tolerance)
        recall = np.mean(to_mask[truth] <= score.tolerance)
        assert (score.precision, score.recall) == pytest.approx((precision, recall))
        assert score.f() == pytest.approx(2 * precision * recall / (precision + recall or 1))


def test_a_share_of_nothing_is_unknown():
    nothing, something = np.zeros((4, 4, 4)), np.eye(4)[None].repeat(4, 0)
    np.testing.assert_equal(evaluate(nothing, something)[0].row(), (0, np.nan, 0, 0))
    np.testing.assert_equal(evaluate(something, nothing)[0].row(), (0, 0, np.nan, 0))
    np.testing.assert_equal(evaluate(nothing, nothing)[0].row(), (0, np.nan, np.nan, np.nan))


@pytest.mark.parametrize("fill", [0, -32768])
@pytest.mark.parametrize("where", ["corners", "first slice"])
def test_padding_outside_the_field_becomes_air(fill, where):
    z, y, x = np.indices((40, 64, 64))
    away = np.hypot(y - 31.5, x - 31.5)
    volume = np.random.default_rng(0).normal(21_000 - 1000 * (away > 24), 100).astype(np.int16)
    outside = away > 32 if where == "corners" else z == 0
    plain, padded = normalised(volume), normalised(np.where(outside, fill, volume))
    assert np.abs(padded.astype(int) - plain)[~outside].max() < 0.25 * SPREAD
    assert abs(padded[outside].mean() - plain[away > 24].mean()) < 0.25 * SPREAD


@pytest.mark.parametrize("air_columns", [0, 20, 50])
def test_air_and_steel_do_not_move_the_material(air_columns):
    volume = np.random.default_rng(0).normal(2000, 150, (40, 64, 64))
    volume[:, :, :air_columns] -= 1000
    volume[:, 0, -20:] = 30_000
    material = normalised(volume)[:, 1:, air_columns:]
    assert abs(material.mean() - MATERIAL) < 0.5 * SPREAD
    assert 0.7 * SPREAD < material.std() < 1.4 * SPREAD
