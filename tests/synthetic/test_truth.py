import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fissura.classes import CRACK
from fissura.formats.images import read_labels, read_photo
from fissura.synthetic.canvas import stroke


@given(st.floats(0.2, 6), st.floats(0.05, 0.6))
def test_a_stroke_covers_its_true_width(width, slope):
    cover = stroke((200, 200), np.array([[-20, 20], [220, 20 + 240 * slope]]), width)
    assert cover.sum(0).mean() / np.hypot(1, slope) == pytest.approx(width, rel=0.03)


def test_a_true_crack_lies_on_dark_labelled_pixels(small):
    view, line = small.views[6], small.scene.defects[-2].polylines[0]
    columns, rows = view.project(line[line[:, 1] > 0.02]).astype(int).T
    grey = read_photo(small.photos / view.name, grey=True).astype(int)
    labels = read_labels(small.truth / "labels/pier_07.png", view.lens.size)
    assert (labels[rows, columns] == CRACK).mean() > 0.8
    assert np.median(grey[rows + 5, columns] - grey[rows, columns]) > 25
