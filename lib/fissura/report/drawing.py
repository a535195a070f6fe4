"""Defects drawn on pictures, and pictures made part of a page."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.classes import EXPOSED_REBAR
from fissura.register import Entry
from fissura.report.page import embedded

COLOURS = {
    "crack": "#e6194b",
    "spalling": "#00b8d9",
    "corrosion": "#ffd400",
    EXPOSED_REBAR: "#b14fff",
}


@dataclass(frozen=True)
class Mark:
    entry: Entry
    path: str  # SVG, in the picture's pixels
    hidden_path: str  # the part behind something
    x: float
    y: float


@dataclass(frozen=True)
class Picture:
    """A JPEG with defects as lines above it, which stay sharp and can be switched off."""

    source: str
    width: int
    height: int
    marks: list[Mark]


def _path(lines: list[NDArray], chosen: list[NDArray]) -> str:
    commands = []
    for line, wanted in zip(lines, chosen, strict=True):
        drawn = wanted & np.isfinite(line).all(1)
        joined = np.r_[False, drawn[:-1]]
        commands += [
            f"{'L' if join else 'M'}{x:.1f} {y:.1f}"
            for (x, y), join in zip(line[drawn], joined[drawn], strict=True)
        ]
    return "".join(commands)


def mark(entry: Entry, lines: list[NDArray], visible: list[NDArray]) -> Mark | None:
    """`lines` are in the picture's pixels, with NaN where they cannot be drawn."""
    points = np.concatenate(lines)
    if np.isnan(points).all():
        return None
    # Exposed rebar shares its outline with a spall, so its number goes below.
    pick = np.nanargmax if entry.kind == EXPOSED_REBAR else np.nanargmin
    hidden = _path(lines, [~flags for flags in visible])
    return Mark(entry, _path(lines, visible), hidden, *points[pick(points[:, 1])].round(1))


def picture(pixels: NDArray, marks: list[Mark | None]) -> Picture:
    data = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 82])[1]
    return Picture(
        embedded(data.tobytes(), "image/jpeg"),
        pixels.shape[1],
        pixels.shape[0],
        [m for m in marks if m],
    )
