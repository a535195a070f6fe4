"""Places for the labels of a drawing, clear of each other and of its lines."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.report.drawing import Label

LETTER, PADDING, HEIGHT = 0.62, 0.6, 1.4  # in sizes of type, as figures.svg.j2 draws a label
REACHES, DIRECTIONS = (1.2, 2.5, 4.5, 7), 12
CELLS_PER_TYPE, LABEL_COST = 3, 30


def placed(
    wanted: list[tuple[str, NDArray]], lines: list[NDArray], size: NDArray, type_size: float
) -> list[Label]:
    """For each text and the place that it names. The first have the first choice."""
    cell = type_size / CELLS_PER_TYPE
    taken = np.zeros((size[::-1] / cell).astype(int) + 1, np.uint8)
    for line in lines:
        if (line[0] == line[-1]).all():
            cv2.fillPoly(taken, [(line / cell).astype(np.int32)], 1)
        cv2.polylines(taken, [(line / cell).astype(np.int32)], False, 1)
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False) - np.pi / 6
    ways, labels = np.c_[np.cos(angles), np.sin(angles)], []
    for text, place in wanted:
        half = np.array([LETTER * len(text) + PADDING, HEIGHT]) * type_size / 2
        middles = np.concatenate([place + ways * (half + reach * type_size) for reach in REACHES])
        middles = np.clip(middles, half, np.maximum(size - half, half))
        corners = (np.stack([middles - half, middles + half + cell], 1) / cell).astype(int)
        boxes = [np.s_[top:bottom, left:right] for (left, top), (right, bottom) in corners]
        costs = [int(taken[box].sum()) for box in boxes] + np.linalg.norm(
            middles - place, axis=1
        ) / type_size
        taken[boxes[best := int(costs.argmin())]] = LABEL_COST
        x, y = middles[best].round(1).tolist()
        labels.append(Label(text, x, y, tuple(place.round(1).tolist())))
    return labels
