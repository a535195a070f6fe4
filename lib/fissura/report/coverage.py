"""Colours that show how well each part of the surface was seen."""

import numpy as np
from numpy.typing import NDArray

from fissura.survey.coverage import LIMITS_MM

UNSEEN = "#b3261e"
RAMP = ("#0b4f6c", "#1b7f8e", "#3aa99f", "#8fcb9b", "#d7e38b", "#f6d55c", "#f0a04b")


def coverage_colours(views: NDArray, thinnest_mm: NDArray) -> tuple[NDArray, dict[str, str]]:
    """A colour for each point, by its thinnest crack or else its views, and those used by name."""
    if np.isfinite(thinnest_mm).any():
        band = np.searchsorted(LIMITS_MM, np.nan_to_num(thinnest_mm))
        names = [*(f"{mm:g} mm" for mm in LIMITS_MM), f"over {LIMITS_MM[-1]:g} mm"]
        palette = [*RAMP, UNSEEN]
    else:
        band, names = 3 - np.clip(views, 1, 3), ["3 or more photos", "2 photos", "1 photo"]
        palette = [*RAMP[1::2], UNSEEN]
    band, names = np.where(views > 0, band, len(names)), [*names, "not inspected"]
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in palette], np.uint8)
    return colours[band], {names[n]: palette[n] for n in np.unique(band)}
