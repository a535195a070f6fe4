"""defects.dxf: the 3D polylines, and beside them the crack maps at full size."""

from pathlib import Path
from typing import Any

import ezdxf
import numpy as np
from ezdxf import units, zoom
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts.layout import Modelspace
from numpy.typing import NDArray

from fissura.exports.maps import TYPE_MM, CrackMap
from fissura.register import Entry
from fissura.report.drawing import PENS, REJECTED_PEN, Pen, stretches

APPLICATION, MAPS = "FISSURA", "maps"
UNITS = {"m": units.M, "cm": units.CM, "mm": units.MM, "ft": units.FT, "us-ft": 21}
GAP_MM = 30


def _layer(prefix: str, pen: Pen) -> str:
    return f"{prefix}_{pen.name}".upper().replace(" ", "_")


def _literal(text: str) -> str:
    """CAD programs read %%, ^ and a backslash as the start of a code."""
    plain = " ".join(text.split()).replace("^", "^ ").replace("\\", "\\U+005C")
    return plain.replace("%", "%%%") if "%%" in plain else plain


def _add_map(space: Modelspace, sheet: CrackMap, corner: NDArray) -> None:
    """From its top left `corner`."""

    def at(paper: Any) -> NDArray:
        return corner + np.multiply(paper, [sheet.unit, -sheet.unit])

    def write(text: str, place: Any, size: float, alignment: TextEntityAlignment) -> None:
        made = space.add_text(
            _literal(text), height=size * sheet.unit, dxfattribs={"layer": "MAP_TEXT"}
        )
        made.set_placement(at(place), align=alignment)

    width, height = sheet.size
    image = space.doc.add_image_def(f"{MAPS}/{sheet.name}.jpg", sheet.texels)
    space.add_image(
        image, at([0, height]), sheet.size * sheet.unit, dxfattribs={"layer": "MAP_PHOTO"}
    )
    frame = at([(0, 0), (width, 0), (width, height), (0, height)])
    space.add_lwpolyline(frame, close=True, dxfattribs={"layer": "MAP_FRAME"})
    write(f"Map {sheet.name}: {sheet.title}", (0, -3), 1.4 * TYPE_MM, TextEntityAlignment.LEFT)
    for number, pen, line in sheet.lines:
        made = space.add_lwpolyline(at(line), dxfattribs={"layer": _layer("MAP", pen)})
        made.set_xdata(APPLICATION, [(1071, number)])
    for label in sheet.labels:
        write(label.text, (label.x, label.y), 0.75 * TYPE_MM, TextEntityAlignment.MIDDLE_CENTER)
        way, half = (
            np.subtract(label.to or (0, 0), (label.x, label.y)),
            TYPE_MM * np.array([0.31 * len(label.text), 0.6]),
        )
        start = np.array([label.x, label.y]) + way / max(np.abs(way / half).max(), 1)
        space.add_line(at(start), at(label.to), dxfattribs={"layer": "MAP_TEXT"})


def write_dxf(path: Path, entries: list[Entry], sheets: list[CrackMap], unit: str | None) -> None:
    """The mosaics go to a folder beside it, as DXF only refers to pictures."""
    document = ezdxf.new("R2013", units=UNITS.get(unit or "", 0))
    space = document.modelspace()
    document.appids.add(APPLICATION)
    for prefix, pen in ((prefix, pen) for prefix in ("3D", "MAP") for pen in PENS):
        layer = document.layers.add(_layer(prefix, pen), lineweight=35)
        layer.rgb = ezdxf.colors.RGB.from_hex(pen.colour)
        if pen == REJECTED_PEN:
            layer.off()
    for name in ("3D_TEXT", "MAP_TEXT", "MAP_FRAME", "MAP_PHOTO"):
        document.layers.add(name)
    for entry in entries:
        for pen, number, run in stretches(entry):
            made = space.add_polyline3d(
                entry.polylines[number][run], dxfattribs={"layer": _layer("3D", pen)}
            )
            made.set_xdata(APPLICATION, [(1071, entry.id)])
        # Not at its middle, which a spall, its bar and their union share.
        place = entry.polylines[0][len(entry.polylines[0]) // (2 if entry.parts else 4)]
        layer_name = "3D_TEXT" if entry.counts else _layer("3D", REJECTED_PEN)
        space.add_text(
            str(entry.id), height=30 * entry.pixel, dxfattribs={"layer": layer_name}
        ).set_placement(place)

    places = np.concatenate(
        [
            np.empty((0, 3)),
            *(line for e in entries for line in e.polylines),
            *(s.middle[None] for s in sheets),
        ]
    )
    if len(places):
        low, corner = places.min(0)[:2], places.max(0)[:2]
        corner[0] += GAP_MM * max((sheet.unit for sheet in sheets), default=0)
        for sheet in sheets:
            _add_map(space, sheet, corner)
            corner = corner + np.array([(sheet.size[0] + GAP_MM) * sheet.unit, 0])
            low[1] = min(low[1], corner[1] - sheet.size[1] * sheet.unit)
        zoom.window(space, low, corner)
    (path.parent / MAPS).mkdir(exist_ok=True)
    for sheet in sheets:
        (path.parent / MAPS / f"{sheet.name}.jpg").write_bytes(sheet.jpeg)
    document.saveas(path)
