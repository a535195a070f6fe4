"""The paper's networks and losses, on cases whose answer is known."""

from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fissura.classes import IGNORE
from fissura.segmentation.hma import Hma, ObjectContext, hierarchy
from fissura.segmentation.rmi_loss import RIDGE, one_hot, rmi_loss, unexplained
from fissura.segmentation.topo_loss import bottlenecks, topo_loss
from fissura.segmentation.topocrack import TopoCrack, truncated_distances


def weights(module):
    return sum(each.numel() for each in module.parameters())


def test_the_published_sizes():
    with torch.device("meta"):
        assert weights(TopoCrack("published").encoder) == 9_220_480  # VGG11's convolutions
        assert weights(TopoCrack("published")) == pytest.approx(22.9e6, rel=0.01)
        assert weights(Hma("published").backbone) == pytest.approx(65.3e6, rel=0.01)  # HRNet-W48


@given(st.integers(0, 1000))
def test_each_pair_is_counted_at_the_lowest_pixel_of_its_maximin_path(seed):
    rng = np.random.default_rng(seed)
    heights, sides = rng.permutation(20).reshape(4, 5).astype(float), rng.integers(3, size=(4, 5))
    regions = [ndimage.label(heights >= level)[0] for level in range(20)]
    expected = np.zeros((2, 4, 5))
    for a, b in combinations(map(tuple, np.argwhere(sides)), 2):
        level = max(n for n, region in enumerate(regions) if region[a] == region[b] != 0)
        expected[int(sides[a] != sides[b])][heights == level] += 1
    np.testing.assert_array_equal(bottlenecks(heights, sides), expected)


def distances(*strokes):
    crack = np.zeros((64, 64), bool)
    for stroke in strokes:
        crack[stroke] = True
    return torch.from_numpy(truncated_distances(crack))[None]


def test_distances_are_truncated():
    assert distances(np.s_[0, 0])[0, [3, 12, 40], [4, 16, 0]].tolist() == [5, 20, 20]


def test_topo_forgives_a_shifted_crack_but_not_a_gap():
    true = distances(np.s_[:, 32])
    assert topo_loss(true, true) == 0
    gap = distances(np.s_[:27, 32], np.s_[38:, 32]).requires_grad_()
    # 27 by 26 columns face each other, and their best path crosses 6 pixels from both tips.
    loss = topo_loss(gap, true)
    assert loss.item() == pytest.approx(27 * 26 * 64**2 / (64**4 / 2) * 6**2, rel=0.02)
    assert topo_loss(distances(np.s_[:, 34]), true) < loss / 50
    loss.backward()
    assert divmod(gap.grad.argmax().item(), 64) == (32, 32)


def test_topo_punishes_a_false_crack_more_if_it_parts_the_surface():
    whole, short = (topo_loss(distances(s), distances()) for s in (np.s_[:, 32], np.s_[20:40, 32]))
    assert whole > 1.3 * short > 0


def test_rmi_is_the_scatter_that_a_regression_leaves():
    rng = np.random.default_rng(0)
    truth = ndimage.gaussian_filter(rng.normal(size=(64, 64)), 3) > 0
    chances = ndimage.gaussian_filter(truth + rng.normal(0, 1, truth.shape), 2)

    def regions(image):
        pooled = image.reshape(16, 4, 16, 4).mean((1, 3))
        return np.lib.stride_tricks.sliding_window_view(pooled, (3, 3)).reshape(-1, 9)

    design = np.c_[regions(chances), np.ones(14 * 14)]
    rest = regions(truth) - design @ np.linalg.lstsq(design, regions(truth))[0]
    expected = np.linalg.slogdet(rest.T @ rest + RIDGE * np.eye(9))[1] / 18
    found = unexplained(*(torch.tensor(each)[None, None].float() for each in (chances, truth)))
    assert found.item() == pytest.approx(expected, abs=2e-3)


def test_rmi_ranks_predictions_and_skips_ignored_pixels():
    labels = torch.zeros(1, 64, 64, dtype=torch.uint8)
    labels[:, 10:30, 20:45], labels[:, 50:] = 2, IGNORE
    truth, known = one_hot(labels)
    right = 20 * (2 * truth - 1)
    wrong_where_ignored = torch.where(known > 0, right, -right)
    loss, same, shifted, blank = (
        rmi_loss(logits, truth, known).item()
        for logits in (right, wrong_where_ignored, right.roll(2, 3), 0 * right)
    )
    assert loss == same < min(shifted, blank) - 1


def test_a_coarser_scale_takes_the_share_that_it_attends_to():
    maps = [torch.full((1, 1, n, n), value) for n, value in ((8, 1.0), (4, 10.0), (2, 100.0))]
    attentions = [torch.full((1, 1, n, n), a) for n, a in ((8, 0.9), (4, 0.5), (2, 0.2))]
    expected = 0.2 * 100 + 0.8 * (0.5 * 10 + 0.5 * 1)
    torch.testing.assert_close(hierarchy(maps, attentions), torch.full((1, 1, 8, 8), expected))


def test_a_pixel_learns_of_distant_ones_only_through_their_regions():
    torch.manual_seed(0)
    context, pixels = ObjectContext(16).eval(), torch.randn(1, 16, 1, 3)
    regions = torch.tensor([[99.0, 0, 0], [0, 99, 0]]).view(1, 2, 1, 3)
    for changed, matters in ((1, True), (2, False)):
        other = pixels + 30 * (torch.arange(3) == changed)
        first, second = (context(each, regions)[..., 0] for each in (pixels, other))
        assert torch.allclose(first, second) != matters
