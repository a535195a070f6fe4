"""Defects drawn on pictures: their colours, their lines and the pictures' scale bars."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.classes import CLASSES, CRACK, EXPOSED_REBAR
from fissura.polylines import runs
from fissura.register import Entry
from fissura.report.page import embedded

# Cracks are warm or green, by their width, and areas are blue.
COLOURS = {
    "crack": "#e6194b",
    "spalling": "#00b8d9",
    "corrosion": "#2456f0",
    EXPOSED_REBAR: "#b14fff",
}
WIDTH_LIMITS_MM = (0.2, 0.3, 0.5, 1.0, 2.0)
WIDTH_COLOURS = ("#1fa85a", "#a3c91a", "#f5b800", "#f57600", "#e6194b", "#8c0a46")
CONDITION_COLOURS = ("#2e9e5b", "#e5a400", "#d92f2f", "#6b1020")
GREY, SMOOTHED_SAMPLES = "#8a939e", 5


@dataclass(frozen=True)
class Pen:
    name: str
    colour: str
    dashed: bool = False


def _band_name(band: int) -> str:
    limits = WIDTH_LIMITS_MM[max(band - 1, 0) : band + 1]
    words = "under " if band == 0 else "over " if band == len(WIDTH_LIMITS_MM) else ""
    return f"crack {words}{' to '.join(f'{mm:g}' for mm in limits)} mm"


WIDTH_PENS = [Pen(_band_name(band), colour) for band, colour in enumerate(WIDTH_COLOURS)]
NO_WIDTH, REJECTED_PEN = Pen("crack without a width", "#ff5fb4"), Pen("rejected", GREY, True)
CLASS_PENS = {k: Pen(k.replace("_", " "), c, k == EXPOSED_REBAR) for k, c in COLOURS.items()}
PENS = [*WIDTH_PENS, NO_WIDTH, *CLASS_PENS.values(), REJECTED_PEN]


@dataclass(frozen=True)
class Stroke:
    pen: Pen
    path: str  # SVG, in the picture's pixels


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    to: tuple[float, float] | None = None  # what it points at


@dataclass(frozen=True)
class Picture:
    """A JPEG with lines above it, which stay sharp and can be switched off."""

    jpeg: bytes
    width: float
    height: float
    strokes: list[Stroke] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    bar: tuple[float, str] | None = None  # its length in pixels, and its text

    @property
    def source(self) -> str:
        return embedded(self.jpeg, "image/jpeg")


def stretches(entry: Entry) -> Iterator[tuple[Pen, int, slice]]:
    """The pen for each run of vertices of each polyline."""
    measured = [sample for sample in entry.widths if sample.width_mm is not None]
    if entry.kind != CLASSES[CRACK] or entry.mean_width_mm is None or not entry.counts:
        pen = NO_WIDTH if entry.kind == CLASSES[CRACK] else CLASS_PENS[entry.kind]
        yield from (
            (pen if entry.counts else REJECTED_PEN, n, np.s_[:])
            for n in range(len(entry.polylines))
        )
        return
    index, widths = KDTree([s.position for s in measured]), np.array([s.width_mm for s in measured])
    for number, line in enumerate(entry.polylines):
        near = index.query(
            (line[1:] + line[:-1]) / 2, np.arange(min(SMOOTHED_SAMPLES, index.n)) + 1
        )[1]
        bands = np.searchsorted(WIDTH_LIMITS_MM, np.median(widths[near], axis=1))
        for band in np.unique(bands):
            yield from (
                (WIDTH_PENS[band], number, np.s_[r.start : r.stop + 1]) for r in runs(bands == band)
            )


def path_of(lines: Iterable[NDArray], decimals: int = 0) -> str:
    """NaN breaks a line. Vertices that would not show are left out."""
    commands, step = [], 10.0**-decimals
    for line in lines:
        for run in runs(np.isfinite(line).all(1)):
            few = cv2.approxPolyDP(line[run].clip(-1e5, 1e5).astype(np.float32), 0.6 * step, False)[
                :, 0
            ]
            commands.append(
                "M" + " ".join(f"{value:.{decimals}f}" for value in few.ravel().tolist())
            )
    return "".join(commands)


def round_below(value: float) -> float:
    """The greatest of 1, 2, 5, 10 and so on."""
    power = 10.0 ** math.floor(math.log10(value))
    return power * max(step for step in (1, 2, 5) if step * power <= value * (1 + 1e-9))


def scale_bar(width_px: float, mm_per_px: float | None) -> tuple[float, str] | None:
    if not mm_per_px or not math.isfinite(mm_per_px):
        return None
    mm = round_below(0.28 * width_px * mm_per_px)
    return mm / mm_per_px, f"{mm / 1000:g} m" if mm >= 1000 else f"{mm:g} mm"


def jpeg_of(pixels: NDArray, most_bytes: float = math.inf) -> bytes:
    """Coarser, and at last smaller, until it fits."""
    bgr, quality = np.ascontiguousarray(pixels[..., ::-1]), 84
    while True:
        data = cv2.imencode(
            ".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        )[1]
        if len(data) <= most_bytes or min(bgr.shape[:2]) < 64:
            return data.tobytes()
        if quality > 60:
            quality -= 24
        else:
            bgr = cv2.resize(bgr, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)


def turning(orientation: int, size: Iterable[float]) -> NDArray:
    """The 2 x 3 matrix from a stored photo's pixels to those of the photo as EXIF shows it."""
    across, down = {2: (-1, 1), 3: (-1, -1), 4: (1, -1), 6: (1, -1), 7: (-1, -1), 8: (-1, 1)}.get(
        orientation, (1, 1)
    )
    matrix = np.c_[np.diag([across, down]), np.array([*size]) * [across < 0, down < 0]].astype(
        float
    )
    return matrix[::-1] if orientation in (5, 6, 7, 8) else matrix


def upright(pixels: NDArray, orientation: int) -> NDArray:
    across, down = turning(orientation, (0, 0))[:, :2].sum(0).astype(int)
    flipped = pixels[::down, ::across]
    return flipped.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else flipped


def condition_colour(rank: int, count: int) -> str:
    ramp = np.array([list(bytes.fromhex(colour[1:])) for colour in CONDITION_COLOURS])
    at = rank / max(count - 1, 1) * (len(ramp) - 1)
    return "#" + bytes(round(np.interp(at, range(len(ramp)), c)) for c in ramp.T).hex()
