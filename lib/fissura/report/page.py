"""What all reports share: one file each, which needs no network."""

import base64
import math
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

from fissura import __version__


def figure(value: float | None, decimals: int) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.{decimals}f}"


def significant(value: float) -> str:
    """Three digits, and never an exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.{max(2 - math.floor(math.log10(rounded or 1)), 0)}f}"


def embedded(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def typed(values: NDArray, dtype: str) -> dict[str, str]:
    """As Plotly takes arrays."""
    return {
        "dtype": dtype,
        "bdata": base64.b64encode(values.astype(f"<{dtype}").tobytes()).decode(),
    }


def plotly_source() -> str:
    return (files("plotly") / "package_data/plotly.min.js").read_text("utf-8")


@cache
def _environment(font: str = "system-ui, sans-serif") -> Environment:
    environment = Environment(
        loader=PackageLoader("fissura.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=figure, significant=significant)
    environment.globals.update(font=font, version=__version__)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def macros(template: str, font: str) -> Any:
    return _environment(font).get_template(template).module


def write_page(path: Path, template: str, **values: object) -> None:
    path.write_text(_environment().get_template(template).render(**values), encoding="utf-8")
