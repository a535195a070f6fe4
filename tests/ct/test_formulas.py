"""Each method beside its literal twin."""

import numpy as np
import pytest
import torch
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

import literal
from fissura.ct import SHIPPED, unet
from fissura.ct.blocks import whole
from fissura.ct.features import COUNT, HALO, SCALES, TENSOR_SCALES, features
from fissura.ct.forest_training import exported
from fissura.ct.grey import normalised
from fissura.ct.methods import detector_for, first_pass, responses
from fissura.ct.random_forest import vote
from fissura.ct.sphere import frames
from fissura.ct.weights import read_weights
from fissura.scan_config import (
    AdaptiveMorphology,
    Frangi,
    MinimalPaths,
    Percolation,
    Sheet,
    TemplateMatching,
    UNet,
)
from fissura.synthetic.fractures import semi_synthetic

FRANGI = Frangi(sigma_min=1, sigma_max=2, alpha=0.4, beta=0.7, threshold=60)


@pytest.fixture(scope="module")
def grey():
    """A piece with a crack through it."""
    made = semi_synthetic(7, 48, 3, "single")
    places = np.argwhere(made.truth[8:-8, 8:-8, 8:-8]) + 8
    z, y, x = places[len(places) // 2]
    return normalised(made.volume)[z - 6 : z + 6, y - 7 : y + 6, x - 7 : x + 7].copy()


def run(grey, p):
    """The response, and the mask."""
    detector = detector_for(p, first_pass(grey, p))
    return [responses(grey, detector, 256, whole(grey.shape), binary) for binary in (False, True)]


def assert_same_mask(mask, expected, may_differ=0):
    assert 0 < expected.sum() < expected.size / 2
    assert (mask != expected).sum() <= may_differ


@pytest.mark.parametrize(("sigma", "delta", "rho"), [(1.5, 1.5, 1), (0.5, 0.5, 0.3), (2.5, 2, 0.6)])
def test_sheet(grey, sigma, delta, rho):
    p = Sheet(sigma=sigma, delta=delta, rho=rho, threshold=0.6)
    (response, mask), expected = run(grey, p), literal.sheet(grey, p)
    np.testing.assert_allclose(response, expected, atol=3e-3)
    assert_same_mask(mask, expected >= 0.6)


def test_frangi(grey):
    (response, mask), expected = run(grey, FRANGI), literal.frangi(grey, FRANGI)
    np.testing.assert_allclose(255 * response / response.max(), expected, atol=0.1)
    assert_same_mask(mask, expected >= 60)


@pytest.mark.parametrize(("b", "c"), [(2, 3), (1, 1), (1, 2)])
def test_template_matching(grey, b, c):
    p = TemplateMatching(half_length=2, b=b, c=c, n=6, threshold=0.35, skip=False)
    grey = grey[2:10, 3:10, 3:11].copy()
    (response, mask), expected = run(grey, p), literal.template_matching(grey, p)
    np.testing.assert_allclose(response, expected, atol=1e-5)
    assert_same_mask(mask, expected >= 0.35)


@pytest.mark.parametrize(("sigma", "delta_max"), [(1, 0.5), (1.5, 0.05)])
def test_adaptive_morphology(grey, sigma, delta_max):
    p = AdaptiveMorphology(
        sigma=sigma, half_length=2, line_half_length=4, n=12, delta_max=delta_max, k=1, skip=False
    )
    (response, mask), expected = run(grey, p), literal.adaptive_morphology(grey, p)
    np.testing.assert_array_equal(response, expected)
    assert_same_mask(mask, expected >= expected.mean() + expected.std())


def test_minimal_paths(grey):
    p, grey = MinimalPaths(length=4, threshold=0.6), grey[3:9, 3:9, 3:10].copy()
    (response, mask), expected = run(grey, p), literal.minimal_paths(grey, p)
    np.testing.assert_allclose(np.exp(-response), expected, atol=1e-6)
    assert_same_mask(mask, expected <= 0.6)


@pytest.mark.parametrize(("epsilon", "window", "f"), [(-0.5, 3, 0.8), (0.3, 2, 0.6), (0, 2, 0.9)])
def test_percolation(grey, epsilon, window, f):
    p = Percolation(preselection=FRANGI, epsilon=epsilon, window=window, f=f, tau=3)
    response, mask = run(grey, p)
    expected = literal.percolation(grey, literal.frangi(grey, FRANGI) >= FRANGI.threshold, p)
    np.testing.assert_array_equal(response, expected)
    assert_same_mask(mask, expected >= 3)


def test_the_feature_bank(grey):
    padded = np.pad(grey, HALO, "symmetric")
    last = padded.astype(float)
    expected = [last]
    for sigma in SCALES:
        smooth, matrix = literal.gaussian(padded, sigma), literal.hessian(padded, sigma)
        slope = 2 * np.linalg.norm(np.gradient(smooth), axis=0)
        expected += [smooth, smooth - last, slope, np.trace(matrix, axis1=3, axis2=4)]
        expected += [matrix[..., a, b] for a, b in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))]
        expected += list(np.moveaxis(literal.eigen(matrix)[0], -1, 0))
        last = smooth
    for inner, outer in TENSOR_SCALES:
        slopes = 2 * np.array(np.gradient(literal.gaussian(padded, inner)))
        tensor = np.array([[literal.gaussian(a * b, outer) for a in slopes] for b in slopes])
        expected += list(np.linalg.eigvalsh(tensor.T).T)
    expected = np.array(expected)[:, HALO:-HALO, HALO:-HALO, HALO:-HALO].reshape(COUNT, -1)
    np.testing.assert_allclose(features(padded)[:, : grey.size], expected, atol=0.01, rtol=2e-3)


def test_the_forest_votes_as_scikit_learns_trees_do():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(3000, COUNT)).astype(np.float32)
    labels = rows[:, 0] * rows[:, 5] + rng.normal(0, 0.3, len(rows)) > 0
    fitted = RandomForestClassifier(15, max_depth=50, random_state=0).fit(
        rows[:1000], labels[:1000]
    )
    splits = fitted.estimators_[0].tree_.threshold[:COUNT]
    rows[2000:] = rng.choice(splits, (1000, COUNT))  # values at the splits, to test their rounding
    expected = np.mean([tree.predict(rows) for tree in fitted.estimators_], axis=0)
    np.testing.assert_allclose(vote(exported(fitted), rows.T.copy(), len(rows)), expected)


def test_the_unet_on_overlapping_patches(grey, monkeypatch):
    monkeypatch.setattr(unet, "best_device", lambda: (torch.device("cpu"), torch.float32))
    weights = read_weights(SHIPPED / "unet.safetensors", "unet")
    grey = np.pad(grey, ((0, 0), (0, 0), (0, 10)), "symmetric")[:, :12]
    padded = np.pad(grey, 2, "symmetric")
    patches = [literal.unet(weights, padded[..., x : x + 16])[2:-2, 2:-2, 2:-2] for x in (0, 12)]
    response, mask = run(grey, UNet(threshold=0.5, patch=16, overlap=4))
    np.testing.assert_allclose(response, np.concatenate(patches, 2), atol=2e-3)
    assert_same_mask(mask, np.concatenate(patches, 2) >= 0)


def test_the_hessian_is_that_of_gaussian_derivatives():
    volume = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(30, 30, 30)), 1)
    ours = literal.hessian(volume, 3)
    for order, entry in (((2, 0, 0), ours[..., 0, 0]), ((0, 1, 1), ours[..., 1, 2])):
        theirs = 9 * ndimage.gaussian_filter(volume, 3, order, truncate=6) / literal.LEVEL
        assert np.abs(entry - theirs).max() < 0.08 * np.abs(theirs).max()


@pytest.mark.parametrize("n", [8, 15, 16, 20])
def test_the_directions_cover_the_sphere_once(n):
    axes = frames(n)
    np.testing.assert_allclose(axes @ axes.swapaxes(1, 2), [np.eye(3)] * len(axes), atol=1e-8)
    assert 0.5 * n * (n / 4 + 1) < len(axes) <= n * (n / 4 + 1)
    assert np.abs(np.triu(axes[:, 0] @ axes[:, 0].T, 1)).max() < 0.999
    anywhere = np.random.default_rng(0).normal(size=(3, 2000))
    nearest = np.abs(axes[:, 0] @ anywhere).max(0) / np.linalg.norm(anywhere, axis=0)
    assert np.arccos(nearest.min()) < 1.5 * np.pi / n
