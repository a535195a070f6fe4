from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fissura.survey.vertical import vertical
from walls import camera

TURN = Rotation.from_rotvec([0.7, -1.1, 0.4]).as_matrix()


def turned(slants, quarter_turns=0):
    """Level photos in an arbitrary frame; a camera on its side stores them turned."""
    side = Rotation.from_euler("z", -90 * quarter_turns, degrees=True).as_matrix()
    views = [camera(str(slant), slant) for slant in slants]
    return [replace(view, rotation=side @ view.rotation @ TURN.T) for view in views]


@pytest.mark.parametrize(("quarter_turns", "orientation"), [(0, 1), (1, 6), (2, 3), (3, 8)])
def test_a_walk_round_shows_the_vertical(quarter_turns, orientation):
    views = turned((-40, 0, 40), quarter_turns)
    found = vertical(views, {view.name: orientation for view in views}, True)
    np.testing.assert_allclose(found, TURN[:, 2], atol=1e-9)


def test_photos_that_face_one_way_leave_it_open():
    assert vertical(turned((-3, 0, 3)), {}, False) is None
    assert vertical(turned((-3, 0, 3)), {}, True) is None
    assert vertical([camera("a"), camera("b", 3)], {}, True).tolist() == [0, 0, 1]
