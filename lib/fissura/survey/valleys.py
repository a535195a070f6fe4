"""Whether a photo shows a crack where the labels do not."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from fissura.camera import unit

SLACK_PX = 4  # between a line and its crack in a photo
VALLEY_REACHES_PX = (2, 4, 8)
BEND_COST = 0.02
# A continuation must be this dark all along: beside its crack, and beside the surface.
LEAST_SHARE, LEAST_DARKNESS, FAINTEST_PX = 0.4, 0.05, 9
LONE_DARKNESS = 0.08  # the darkest path through plain concrete reaches about half of this


def darkest_path(
    grey: NDArray, start: NDArray, end: NDArray, slack: int = SLACK_PX
) -> tuple[NDArray, NDArray]:
    """The valley between two places of a photo: its pixels, and its darkness at each."""
    length, along = float(np.linalg.norm(end - start)), unit(end - start)
    steps = np.linspace(0, length, max(int(length), 2) + 1)
    half = int(0.25 * length) + slack + max(VALLEY_REACHES_PX)
    aside = np.arange(-half, half + 1)[:, None] * [-along[1], along[0]]
    where = start + steps[:, None, None] * along + aside
    strip = ndimage.map_coordinates(grey, (where - 0.5).T[::-1], float, order=1, mode="nearest").T
    strip = ndimage.gaussian_filter(strip, (1, 0.5))
    # The darker side counts, so the edge of a shadow is no valley.
    sides = [np.minimum(np.roll(strip, r, 1), np.roll(strip, -r, 1)) for r in VALLEY_REACHES_PX]
    darkness = 1 - strip / (np.max(sides, axis=0) + 1)

    far = np.where(np.abs(np.arange(-half, half + 1)) > slack, -np.inf, 0)
    bend, best = np.array([-BEND_COST, 0, -BEND_COST]), [darkness[0] + far]
    for row in darkness[1:]:
        best.append(row + ndimage.grey_dilation(best[-1], structure=bend, mode="nearest"))
    path = [int((best[-1] + far).argmax())]
    for row in best[-2::-1]:
        near = np.clip(path[-1] + np.arange(-1, 2), 0, 2 * half)
        path.append(near[(row[near] + bend).argmax()])
    chosen = np.arange(len(steps)), path[::-1]
    return where[chosen], darkness[chosen]


def is_dark(darkness: NDArray, grey: NDArray, behind: NDArray, end: NDArray) -> NDArray:
    """For each pixel of a path that continues the crack between the pixels `behind` and `end`."""
    own = np.median(darkest_path(grey, behind, end)[1])
    return ndimage.uniform_filter1d(darkness, FAINTEST_PX) >= max(LEAST_SHARE * own, LEAST_DARKNESS)


def is_valley(grey: NDArray, line: NDArray) -> bool:
    """Whether a line of pixels is mostly dark. What lies outside the photo counts neither way."""
    darkness = [
        darkest_path(grey, *ends)[1]
        for ends in pairwise(np.vstack([line[:-1:4], line[-1]]))
        if ((np.array(ends) > 0) & (np.array(ends) < grey.shape[::-1])).all()
    ]
    return not darkness or bool(np.median(np.concatenate(darkness)) > LONE_DARKNESS)
