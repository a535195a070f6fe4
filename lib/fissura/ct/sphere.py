"""The directions that plates are turned to."""

import numpy as np
from numpy.typing import NDArray


def frames(n: int) -> NDArray:
    """(directions, 3, 3): a normal and two axes of its plate, each as (z, y, x).

    `n` azimuths by n/4 + 1 polar angles on a hemisphere. The pole counts once, and so do opposite
    directions on the equator.
    """
    rings = -(-n // 4)
    angles = [(0.0, 0.0)] + [
        (np.pi / 2 * ring / rings, 2 * np.pi * step / n)
        for ring in range(1, rings + 1)
        for step in range(n // 2 if ring == rings and n % 2 == 0 else n)
    ]
    polar, azimuth = np.transpose(angles)
    normal = np.cos(polar), np.sin(polar) * np.sin(azimuth), np.sin(polar) * np.cos(azimuth)
    down = -np.sin(polar), np.cos(polar) * np.sin(azimuth), np.cos(polar) * np.cos(azimuth)
    around = 0 * polar, np.cos(azimuth), -np.sin(azimuth)
    # Rounded, so that a voxel exactly on a plate's edge falls on the same side on every machine.
    return np.array([normal, down, around]).transpose(2, 0, 1).round(9)
