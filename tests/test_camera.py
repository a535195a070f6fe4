import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fissura.camera import Lens, View
from fissura.frame import Similarity


def test_projection_agrees_with_opencv():
    rng = np.random.default_rng(0)
    lens = Lens("OPENCV", 800, 600, (900, 910, 405, 290, -0.1, 0.03, 0.002, -0.001))
    turn, centre = rng.normal(0, 0.1, 3), rng.normal(0, 0.05, 3)
    view = View("a", lens, Rotation.from_rotvec(turn).as_matrix(), centre)
    points = rng.uniform([-0.3, -0.3, 2], [0.3, 0.3, 3], (50, 3))
    matrix = np.array([[900, 0, 405], [0, 910, 290], [0, 0, 1.0]])
    expected = cv2.projectPoints(
        points - centre, turn, np.zeros(3), matrix, np.array(lens.params[4:])
    )[0]
    np.testing.assert_allclose(view.project(points), expected[:, 0], atol=1e-6)
    np.testing.assert_allclose(np.cross(view.rays(expected[:, 0]), points - centre), 0, atol=1e-6)


def test_what_lies_beside_or_behind_the_camera_does_not_fold_into_the_photo():
    lens = Lens("SIMPLE_RADIAL", 800, 600, (900, 400, 300, -0.1))
    beside = np.array([[3.1, 0, 1.0]])
    assert 0 < lens.camera.img_from_cam(beside)[0, 0] < 800
    assert np.isnan(lens.project(np.r_[beside, [[0, 0, -1]]])).all()


@given(st.integers(0, 999), st.floats(0.001, 1000), st.booleans())
def test_a_similarity_is_recovered_at_site_coordinates(seed, scale, flat):
    rng = np.random.default_rng(seed)
    true = Similarity(scale, Rotation.random(rng=rng).as_matrix(), np.array([4e5, 5.6e6, 200]))
    points = rng.normal(size=(8, 3)) * [1, 1, not flat]
    np.testing.assert_allclose(Similarity.fit(points, true(points)).matrix, true.matrix, atol=1e-5)
