import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fissura.formats.probabilities import path_of, read_probabilities, write_probabilities
from fissura.probabilities import Probabilities


@given(st.integers(1, 130), st.integers(1, 130), st.integers(0, 99))
def test_labels_survive_tiling(height, width, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(np.uint8([0, 1, 2, 3, 255]), (height, width), p=[0.996, *[0.001] * 4])
    stored = Probabilities.from_labels(labels)
    np.testing.assert_array_equal(stored.labels(), labels)
    found = stored.pixels(stored.tiles[..., 1] > 0)
    assert sorted(map(tuple, found)) == sorted(map(tuple, np.argwhere(labels == 1)[:, ::-1] + 0.5))


def test_a_large_photo_with_one_crack_is_small_on_disk(tmp_path):
    dense = np.zeros((4, 2000, 3000), np.uint8)
    dense[1] = np.random.default_rng(0).integers(0, 10, dense.shape[1:])
    dense[1, 700:703] = 200
    dense[0] = 255 - dense[1]
    path = path_of(tmp_path, "sub/a.jpg")
    write_probabilities(path, Probabilities.from_dense(dense, floor=20))
    assert path.stat().st_size < 150_000
    np.testing.assert_array_equal(
        read_probabilities(tmp_path, "sub/a.jpg").labels(), dense.argmax(0)
    )
