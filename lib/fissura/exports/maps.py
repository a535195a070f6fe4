"""Crack maps: each face at a true scale, over its mosaic, with ids and widths."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from string import ascii_uppercase

import numpy as np
import shapely
from numpy.typing import NDArray

from fissura.exports.labels import placed
from fissura.exports.mosaic import mosaic
from fissura.polylines import runs
from fissura.register import Entry
from fissura.report.closeups import widest_place
from fissura.report.drawing import Label, Pen, jpeg_of, stretches
from fissura.report.inspection import Inspection
from fissura.report.sheets import width_text
from fissura.survey.faces import Face, Faces
from fissura.survey.sketch import Sketch

SCALES = (1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 5000)
SHEETS_MM = np.array([(247, 150), (178, 215)])  # what both A4 and Letter leave for a drawing
MAX_PX_PER_MM, TEXEL_MM, TYPE_MM, MARGIN_MM = 60, 0.11, 2.5, 4
PAPER_PER_LABEL_MM2 = 1200
FACE_POINTS = 60_000
LEVEL_COSINE = np.cos(np.radians(30))
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


@dataclass(frozen=True, eq=False)
class CrackMap:
    """A sheet. Its coordinates are millimetres of paper, from the top left."""

    name: str
    title: str
    size: NDArray
    unit: float  # the length on the structure of a millimetre of paper, in the results' unit
    scale: int | None  # 1 to so many
    jpeg: bytes
    texels: tuple[int, int]
    lines: list[tuple[int, Pen, NDArray]]  # with the defect's id
    labels: list[Label]
    middle: NDArray  # on the structure


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + ascii_uppercase[number % 26]


def _title(face: Face, inspection: Inspection) -> str:
    up, outward = inspection.up, face.axes[2]
    if face.radius:
        metres = inspection.metres
        return "Round face, unrolled" + (
            f"; diameter {2 * face.radius * metres:.3g} m" if metres else ""
        )
    if up is not None and abs(up @ outward) > LEVEL_COSINE:
        return "Top, from above" if up @ outward > 0 else "Soffit, from below"
    if up is not None and inspection.frame.crs:
        return f"Elevation, facing {COMPASS[round(np.arctan2(*outward[:2]) / np.pi * 4) % 8]}"
    return "Face, seen square-on" if up is None else "Elevation"


def _layout(
    extent: NDArray, pixel: float, metres: float | None, labels: int
) -> tuple[float, int | None, NDArray]:
    """A millimetre of paper on the structure, the scale, and the sheets across and down."""
    rooms = SHEETS_MM - 2 * MARGIN_MM
    legible = max(np.sqrt(extent.prod() / max(labels, 1) / PAPER_PER_LABEL_MM2), 4 * pixel)
    unit, scale = (
        min(max((extent / rooms).max(1).min(), 2 * pixel), MAX_PX_PER_MM * pixel, legible),
        None,
    )
    if metres:
        scales = [each for each in SCALES if each <= 1500 * metres * legible] or [1]
        scale = next((each for each in scales if each >= 1000 * metres * unit), scales[-1])
        unit = scale / 1000 / metres
    counts = np.maximum(np.ceil(extent / unit / rooms - 1e-9), 1).astype(int)
    return unit, scale, counts[counts.prod(1).argmin()]


def _lines(faces: Faces, entries: list[Entry]) -> dict[int, list[tuple[Entry, Pen, NDArray]]]:
    """By face, in its flat coordinates."""
    found: dict[int, list[tuple[Entry, Pen, NDArray]]] = {n: [] for n in range(len(faces.faces))}
    for entry in entries:
        owners = [faces.owners(line) for line in entry.polylines]
        for pen, number, stretch in stretches(entry):
            line, owner = entry.polylines[number][stretch], owners[number][stretch]
            for own in np.unique(owner[owner >= 0]).tolist():
                face = faces.faces[own]
                for run in runs(owner == own):
                    flat = face.flat(line[run.start : run.stop + 1])[:, :2]
                    seams = np.abs(np.diff(flat[:, 0])) > np.pi * (face.radius or np.inf)
                    found[own] += [
                        (entry, pen, p)
                        for p in np.split(flat, np.flatnonzero(seams) + 1)
                        if len(p) > 1
                    ]
    return found


def _label(entry: Entry, lines: list[NDArray], widest: NDArray | None) -> tuple[str, NDArray]:
    vertices = np.concatenate(lines)
    gaps = np.linalg.norm(vertices - (np.inf if widest is None else widest), axis=1)
    if gaps.min() < MARGIN_MM:
        return f"{entry.id}: {width_text(entry, brief=True)}", vertices[gaps.argmin()]
    # Exposed rebar shares its outline with a spall, so it is named from below.
    return str(entry.id), vertices[
        vertices[:, 1].argmax() if entry.parts else vertices[:, 1].argmin()
    ]


def _sheets(
    name: str,
    face: Face,
    sketch: Sketch,
    lines: list[tuple[Entry, Pen, NDArray]],
    inspection: Inspection,
) -> Iterator[CrackMap]:
    flat, pixel = face.flat(sketch.points)[:, :2], float(np.median(sketch.pixel[sketch.views > 0]))
    ends = np.concatenate(
        [np.percentile(flat[sketch.views > 0], [0.05, 99.95], axis=0), *(each[2] for each in lines)]
    )
    low, high = ends.min(0), ends.max(0)
    unit, scale, counts = _layout(
        high - low, pixel, inspection.metres, len({each[0] for each in lines})
    )
    step = (high - low) / counts
    size = np.maximum(step / unit + 2 * MARGIN_MM, 40)
    for number, (row, column) in enumerate(product(*map(range, counts[::-1])), 1):
        middle = np.array([low[0] + (column + 0.5) * step[0], high[1] - (row + 0.5) * step[1]])
        corner = middle + size * unit * [-0.5, 0.5]
        here = (np.abs(flat - middle) < 0.55 * size * unit).all(1)
        own, pieces = sketch.only(here), []
        by_entry: dict[Entry, list[NDArray]] = {}
        for entry, pen, line in lines:
            clipped = shapely.clip_by_rect(
                shapely.LineString((line - corner) * [1, -1] / unit), 0, 0, *size
            )
            for piece in map(shapely.get_coordinates, shapely.get_parts(clipped)):
                pieces.append((entry.id, pen, piece))
                by_entry.setdefault(entry, []).append(piece)
        if not (own.views > 0).any():
            continue
        wanted = []
        for entry, drawn in by_entry.items():
            widest = widest_place(entry)
            at = (face.flat(widest[0][None])[0, :2] - corner) * [1, -1] / unit if widest else None
            wanted.append(_label(entry, drawn, at))
        pixels = mosaic(
            face,
            own,
            corner,
            size * unit,
            max(pixel, TEXEL_MM * unit),
            inspection.views,
            inspection.record.album.folder,
        )
        elements = dict.fromkeys(entry.element for entry in by_entry if entry.element)
        part = f"; row {row + 1} of {counts[1]}, column {column + 1} of {counts[0]}" * bool(
            counts.prod() > 1
        )
        yield CrackMap(
            name + str(number) * bool(part),
            "; ".join([*[", ".join(elements)][: len(elements)], _title(face, inspection)]) + part,
            size,
            unit,
            scale,
            jpeg_of(pixels),
            pixels.shape[1::-1],
            pieces,
            placed(wanted, [piece for _, _, piece in pieces], size, TYPE_MM),
            own.points[np.linalg.norm(flat[here] - middle, axis=1).argmin()],
        )


def crack_maps(inspection: Inspection, sketch: Sketch) -> list[CrackMap]:
    if not (sketch.views > 0).any():
        return []
    few, spacing = sketch.only(sketch.views > 0).thinned(FACE_POINTS)
    faces = Faces(few, spacing, inspection.counted, inspection.views, inspection.up)
    lines, owner = _lines(faces, inspection.counted), faces.owners(sketch.points, 2 * spacing)
    own = [sketch.only(owner == number) for number in range(len(faces.faces))]
    shown = [number for number, points in enumerate(own) if (points.views > 0).any()]
    return [
        sheet
        for rank, number in enumerate(shown)
        for sheet in _sheets(
            _letters(rank), faces.faces[number], own[number], lines[number], inspection
        )
    ]
