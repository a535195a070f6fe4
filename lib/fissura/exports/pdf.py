"""report.pdf, set by Typst. All words reach it as data, so none is read as markup."""

import json
from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import typst

from fissura import __version__
from fissura.camera import View
from fissura.exports.labels import placed
from fissura.exports.maps import TYPE_MM, CrackMap
from fissura.formats.images import read_photo
from fissura.parallel import for_each
from fissura.register import Entry
from fissura.report.closeups import closeup, detail, widest_place
from fissura.report.coverage import coverage_bands
from fissura.report.drawing import PENS, Picture, Stroke, path_of, scale_bar
from fissura.report.inspection import Inspection
from fissura.report.overview import Overview, directions
from fissura.report.page import macros
from fissura.report.sections import sections_of
from fissura.report.width_chart import width_chart
from fissura.survey.sketch import Sketch

TEMPLATE, FONT = Path(__file__).with_name("report.typ"), "DejaVu Sans"
CLOSEUP_BYTES, LEAST_BYTES = 60e6, 40e3  # for all, and for each
PER_MM = 10  # a map's own coordinates, to a millimetre of paper


class _Figures:
    """SVG files in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._macros = folder, macros("figures.svg.j2", FONT)

    def _saved(self, name: str, svg: str) -> str:
        (self._folder / f"{name}.svg").write_text(svg, encoding="utf-8")
        return f"{name}.svg"

    def picture(self, name: str, picture: Picture, pen: float, type_size: float) -> str:
        return self._saved(name, self._macros.picture(picture, name, pen, type_size))

    def chart(self, name: str, chart: object) -> str:
        return self._saved(name, self._macros.chart(chart, 12.5))


def _overviews(
    inspection: Inspection, sketch: Sketch, sheets: list[CrackMap], figures: _Figures
) -> dict[str, Any]:
    bands, legend = coverage_bands(sketch.views, sketch.thinnest_mm)
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour in legend.values()])
    made: dict[str, Any] = {"overviews": [], "coverages": []}
    for number, rotation in enumerate(directions(inspection.views, inspection.up)):
        overview = Overview.of(sketch.points, rotation)
        picture = overview.picture(sketch.colours, inspection.counted)
        if not number:
            made["cover"] = figures.picture("cover", picture, 3.5, 30)
        places, shows = overview.drawn(np.reshape([sheet.middle for sheet in sheets], (-1, 3)))
        wanted = [(s.name, at) for s, at, shown in zip(sheets, places, shows, strict=True) if shown]
        lines = [
            overview.drawn(line)[0] for entry in inspection.counted for line in entry.polylines
        ]
        size = 44 if len(wanted) < 20 else 22
        keyed = replace(
            picture, labels=placed(wanted, lines, np.array([picture.width, picture.height]), size)
        )
        made["overviews"].append(figures.picture(f"overview{number}", keyed, 5, size))
        made["coverages"].append(
            figures.picture(f"coverage{number}", overview.picture(palette[bands], []), 1, 1)
        )
    used = [
        {"text": name, "colour": colour}
        for n, (name, colour) in enumerate(legend.items())
        if n in bands
    ]
    return made | {"coverage_legend": used}


def _map(sheet: CrackMap, figures: _Figures) -> dict[str, Any]:
    strokes = [Stroke(pen, path_of([PER_MM * line])) for _, pen, line in sheet.lines]
    labels = [
        replace(each, x=PER_MM * each.x, y=PER_MM * each.y, to=tuple(PER_MM * np.array(each.to)))
        for each in sheet.labels
    ]
    picture = Picture(sheet.jpeg, PER_MM * sheet.size[0], PER_MM * sheet.size[1], strokes, labels)
    return {
        "name": sheet.name,
        "title": sheet.title,
        "size": sheet.size.tolist(),
        "scale": sheet.scale,
        "bar": scale_bar(180, sheet.scale),
        "legend": [
            {"text": p.name, "colour": p.colour} for p in PENS if p in {s.pen for s in strokes}
        ],
        "file": figures.picture(f"map{sheet.name}", picture, 0.5 * PER_MM, TYPE_MM * PER_MM),
    }


def _add_pictures(
    inspection: Inspection, sheets: dict[str, dict[str, Any]], figures: _Figures
) -> None:
    """To each defect's sheet. Each photo is decoded once."""
    entries, album, metres = inspection.counted, inspection.record.album, inspection.metres
    whole: dict[str, list[Entry]] = defaultdict(list)
    details = defaultdict(list)
    step_mm, turns = (
        inspection.settings.width.step_mm,
        {p.name: p.orientation for p in album.photos},
    )
    for entry in entries:
        whole[entry.best_photo].append(entry)
        if widest := widest_place(entry):
            details[widest[1]].append((entry, widest[0]))
        if chart := width_chart(entry, step_mm, inspection.grading.table_of(entry.element)):
            sheets[str(entry.id)]["chart"] = figures.chart(f"chart{entry.id}", chart)

    def of_photo(view: View) -> None:
        shot = read_photo(album.folder / view.name), view, turns[view.name]
        for entry in whole.get(view.name, []):
            picture = closeup(*shot, entry, metres, max(CLOSEUP_BYTES / len(entries), LEAST_BYTES))
            sheet = sheets[str(entry.id)]
            sheet["picture"] = figures.picture(f"defect{entry.id}", picture, 2.8, 17)
            sheet["plain"] = figures.picture(
                f"plain{entry.id}", replace(picture, strokes=[]), 1, 24
            )
        for entry, place in details.get(view.name, []):
            sheets[str(entry.id)]["detail"] = figures.picture(
                f"detail{entry.id}", detail(*shot, entry, place, metres), 1, 24
            )

    for_each(
        of_photo,
        [v for v in inspection.views if v.name in whole or v.name in details],
        "Drawing defects",
    )


def write_pdf(path: Path, inspection: Inspection, sketch: Sketch, maps: list[CrackMap]) -> None:
    content = sections_of(inspection)
    content.update(version=__version__, paper=inspection.settings.paper)
    with TemporaryDirectory() as scratch:
        figures = _Figures(Path(scratch))
        content |= _overviews(inspection, sketch, maps, figures)
        content["maps"] = [_map(sheet, figures) for sheet in maps]
        _add_pictures(inspection, content["sheets"], figures)
        for sheet in maps:
            for number in {number for number, _, _ in sheet.lines}:
                content["sheets"][str(number)].setdefault("maps", []).append(sheet.name)
        content["pairs"] = {
            str(n): [
                figures.picture(f"change{n}_{side}", each, 4, 28) for side, each in enumerate(pair)
            ]
            for n, pair in (inspection.history.pictures if inspection.history else {}).items()
        }
        Path(scratch, "content.json").write_text(
            json.dumps(content, default=vars), encoding="utf-8"
        )
        matplotlib = find_spec("matplotlib")  # for the font that it ships
        assert matplotlib and matplotlib.origin
        fonts = Path(matplotlib.origin).with_name("mpl-data") / "fonts/ttf"
        typst.compile(TEMPLATE.read_bytes(), path, root=scratch, font_paths=[fonts])
