import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from fissura.synthetic.concrete import PASTE, PORE, Mix, concrete
from fissura.synthetic.fractures import blend, brownian_surface, crack_mask

PLAIN = Mix(aggregate_share=0, pore_share=0, fleck_share=0, drift=0)


@pytest.mark.parametrize("hurst", [0.5, 0.7, 0.9])
def test_the_surface_has_its_hurst_index(hurst):
    heights = brownian_surface((512, 512), hurst, np.random.default_rng(0))
    lags = np.array([4, 8, 16])
    # Second differences, since the longest waves are only a tilt, which is drawn apart.
    rises = [np.std(np.diff(heights[::lag], 2, axis=0)) for lag in lags]
    assert np.polyfit(np.log(lags), np.log(rises), 1)[0] == pytest.approx(hurst, abs=0.08)


@pytest.mark.parametrize(("layout", "pieces"), [("single", 2), ("parallel", 3), ("orthogonal", 4)])
@pytest.mark.parametrize("width", [1, 3, 5])
def test_cracks_have_their_width_and_no_holes(layout, pieces, width):
    mask = crack_mask((160,) * 3, width, layout, np.random.default_rng(1))
    sizes = np.bincount(ndimage.label(~mask)[0].ravel())[1:]
    assert (sizes > 10_000).sum() == pieces
    assert mask.sum() / 160**2 / min(pieces - 1, 2) == pytest.approx(1.1 * width, rel=0.13)


@pytest.mark.parametrize(("width", "share"), [(1, 0.37), (5, 0.7)])
def test_the_contrast_is_that_of_the_papers_slices(width, share):
    """Readings of the paper's crack of width 1 give 35% to 40%."""
    rng = np.random.default_rng(2)
    middle, mask = (
        crack_mask((96,) * 3, w, "single", np.random.default_rng(3)) for w in (1, width)
    )
    volume = blend(concrete(mask.shape, PLAIN, rng), mask, (PORE, PLAIN.noise), rng)
    assert (PASTE - volume[middle].mean()) / (PASTE - PORE) == pytest.approx(share, abs=0.04)


def _noise(plane):
    return plane.std(), np.corrcoef(plane[1:].ravel(), plane[:-1].ravel())[0, 1]


def test_the_noise_is_that_of_the_papers_slices(data):
    paste = np.array(Image.open(data / "ct/paper_slices/1Fissure_width5.png"))[130:170, 10:90]
    deviation, correlation = _noise(
        np.rint(concrete((8, 96, 96), PLAIN, np.random.default_rng(4))[4])
    )
    assert (deviation, correlation) == pytest.approx(_noise(paste.astype(float)), rel=0.1)
    assert 0.7 <= correlation <= 0.85


@pytest.mark.parametrize("size", [16, 32, 64])
def test_a_small_volume_keeps_the_grey_scale(size):
    assert abs(np.median(concrete((size,) * 3, Mix(), np.random.default_rng(size))) - PASTE) < 6
