"""A survey's report.html: one file that needs no network."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from fissura import __version__
from fissura.camera import View
from fissura.frame import Frame
from fissura.orientation import Orientation
from fissura.register import Entry
from fissura.report.closeups import closeups
from fissura.report.drawing import COLOURS, Picture


def _figure(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def _total(entries: list[Entry], measure: str) -> float | None:
    """A sum that would leave a defect out is no total."""
    values = [getattr(entry, measure) for entry in entries]
    return sum(values) if values and None not in values else None


def write_report(
    path: Path,
    name: str,
    entries: list[Entry],
    overviews: list[Picture],
    folder: Path,
    views: list[View],
    frame: Frame,
    orientation: Orientation,
) -> None:
    environment = Environment(
        loader=PackageLoader("fissura.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=_figure, total=_total)
    page = environment.get_template("survey.html.j2").render(
        name=name,
        entries=entries,
        in_rebar={part for entry in entries for part in entry.parts},
        overviews=overviews,
        closeups=closeups(entries, folder, views),
        frame=frame,
        orientation=orientation,
        colours=COLOURS,
        version=__version__,
    )
    path.write_text(page, encoding="utf-8")
