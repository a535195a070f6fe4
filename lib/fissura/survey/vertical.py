"""Which way is up."""

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View

Z = np.array([0.0, 0, 1])
# By EXIF orientation: the stored photo's axes that point sideways and up when it is shown.
SIDEWAYS_AND_UP = {
    3: (0, 1, 1),
    4: (0, 1, 1),
    5: (1, 0, -1),
    6: (1, 0, -1),
    7: (1, 0, 1),
    8: (1, 0, 1),
}
MAX_ROLL, MIN_TURN = np.sin(np.radians(5)), np.sin(np.radians(12))  # RMS
MIN_UPRIGHT = 0.3
MAX_TILT_DEG = 10


def vertical(views: list[View], orientations: dict[str, int], z_may_be_up: bool) -> NDArray | None:
    """Photos are held level, so up is square to their sideways axes; None if that leaves it open.

    Photos that all face one way would look the same on a wall and on a deck.
    """
    held = [
        (view.rotation, *SIDEWAYS_AND_UP.get(orientations.get(view.name, 1), (0, 1, -1)))
        for view in views
    ]
    sideways = np.array([rotation[axis] for rotation, axis, _, _ in held])
    top = np.mean([sign * rotation[axis] for rotation, _, axis, sign in held], axis=0)
    spread, axes = np.linalg.eigh(sideways.T @ sideways / len(views))
    roll, turn, _ = np.sqrt(np.abs(spread))
    if roll < MAX_ROLL and turn > max(MIN_TURN, 4 * roll) and abs(axes[:, 0] @ top) > MIN_UPRIGHT:
        up = axes[:, 0] * np.sign(axes[:, 0] @ top)
        return Z if z_may_be_up and up @ Z > np.cos(np.radians(MAX_TILT_DEG)) else up
    level = np.sqrt(np.mean((sideways @ Z) ** 2)) < MAX_ROLL and top @ Z > MIN_UPRIGHT
    return Z if z_may_be_up and level else None
