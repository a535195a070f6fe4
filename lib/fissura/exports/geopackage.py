"""defects.gpkg: the defects as 3D lines and the widths as points, in the results' system."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from pyogrio import raw

from fissura.decision import REJECTED
from fissura.formats.register import (
    DECIMALS,
    DEFECT_COLUMNS,
    WIDTH_COLUMNS,
    Row,
    defect_row,
    width_rows,
)
from fissura.frame import METRES_PER_UNIT, Frame
from fissura.register import Entry

LOCAL = 'LOCAL_CS["Local",LOCAL_DATUM["Survey",0],UNIT["{}",{}],AXIS["X",EAST],AXIS["Y",NORTH]]'


def _add_layer(
    path: Path,
    name: str,
    kind: str,
    shapes: Sequence[shapely.Geometry],
    columns: Sequence[str],
    rows: list[Row],
    frame: Frame,
) -> None:
    def column(name: str) -> np.ndarray:
        if name not in DECIMALS:
            return np.array([row[name] for row in rows], object)
        return np.array([row[name] or 0 for row in rows], float if DECIMALS[name] else np.int32)

    crs = frame.crs or (frame.unit and LOCAL.format(frame.unit, METRES_PER_UNIT[frame.unit]))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # without a scale there is none
        raw.write(
            path,
            shapely.to_wkb(np.array(shapes, object), flavor="iso"),
            list(map(column, columns)),
            columns,
            [np.array([row[name] is None for row in rows], bool) for name in columns],
            layer=name,
            driver="GPKG",
            geometry_type=kind,
            crs=crs,
            dataset_options={"VERSION": "1.3"},
        )


def write_geopackage(path: Path, entries: list[Entry], frame: Frame) -> None:
    """An area is its rings, since a polygon on a wall is not valid from above."""
    path.unlink(missing_ok=True)
    for name, counts in (("defects", True), (REJECTED, False)):
        own = [entry for entry in entries if entry.counts == counts]
        shapes = [shapely.MultiLineString(entry.polylines) for entry in own]
        if own or counts:
            _add_layer(
                path,
                name,
                "MultiLineString Z",
                shapes,
                DEFECT_COLUMNS,
                list(map(defect_row, own)),
                frame,
            )
    rows = list(width_rows(entries))
    points = shapely.points(np.reshape([[row[axis] for axis in "xyz"] for row in rows], (-1, 3)))
    _add_layer(path, "widths", "Point Z", points, WIDTH_COLUMNS, rows, frame)
