"""Colours that show how well each part of the surface was seen."""

import numpy as np
from numpy.typing import NDArray

from fissura.survey.coverage import LIMITS_MM

UNSEEN = "#b3261e"
RAMP = ("#0b4f6c", "#1b7f8e", "#3aa99f", "#8fcb9b", "#d7e38b", "#f6d55c", "#f0a04b")


def coverage_bands(views: NDArray, thinnest_mm: NDArray) -> tuple[NDArray, dict[str, str]]:
    """Each point's band, by its thinnest crack or else its views, and each band's colour."""
    if np.isfinite(thinnest_mm).any():
        band = np.searchsorted(LIMITS_MM, np.nan_to_num(thinnest_mm))
        names = [*(f"shows {mm:g} mm" for mm in LIMITS_MM), f"over {LIMITS_MM[-1]:g} mm"]
        legend = dict(zip(names, RAMP, strict=True))
    else:
        band = 3 - np.clip(views, 1, 3)
        legend = dict(zip(["3 or more photos", "2 photos", "1 photo"], RAMP[1::2], strict=True))
    return np.where(views > 0, band, len(legend)), legend | {"not inspected": UNSEEN}
