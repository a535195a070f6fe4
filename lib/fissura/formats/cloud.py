"""The labelled cloud as LAZ."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import laspy
import numpy as np
from numpy.typing import NDArray

from fissura import __version__
from fissura.classes import BACKGROUND, CLASSES, EXPOSED_REBAR, SPALLING
from fissura.cloud import Cloud
from fissura.decision import RECLASSIFIED
from fissura.frame import Frame
from fissura.register import Entry

FINEST_STEP = 1e-5  # in the frame's unit
POINTS_AT_ONCE = 1_000_000


def _header(cloud: Cloud, frame: Frame, extras: Mapping[str, NDArray]) -> laspy.LasHeader:
    header = laspy.LasHeader(point_format=7, version="1.4")
    header.generating_software = f"Fissura {__version__}"
    header.add_extra_dims([laspy.ExtraBytesParams(name, v.dtype) for name, v in extras.items()])
    if frame.crs:
        from pyproj import CRS

        header.add_crs(CRS(frame.crs))
    low, high = (np.array([end(axis) for axis in cloud.points.T]) for end in (np.min, np.max))
    header.offsets = np.round(frame.transform((low + high) / 2))
    reach = frame.transform.scale * np.linalg.norm(high - low) / 2 + 1
    header.scales = np.full(3, max(FINEST_STEP, 10 ** np.ceil(np.log10(reach / 2**31))))
    return header


def _decided(cloud: Cloud, entries: list[Entry]) -> tuple[NDArray, NDArray]:
    """Each point's defect, and its label after the review."""
    defect, label = np.zeros(len(cloud.points), np.uint32), cloud.label.copy()
    # Rust in a spall keeps its own number, and exposed rebar leaves its parts theirs.
    for entry in sorted(entries, key=lambda e: (e.counts, e.kind != CLASSES[SPALLING])):
        if not entry.parts:
            defect[entry.members] = entry.id
        if not entry.parts and not entry.counts:
            label[entry.members] = BACKGROUND
    for entry in (entry for entry in entries if entry.counts and not entry.parts):
        code = SPALLING if entry.kind == EXPOSED_REBAR else CLASSES.index(entry.kind)
        own = label[entry.members]
        label[entry.members] = np.where(
            (own == BACKGROUND) | (entry.review == RECLASSIFIED), code, own
        )
    return defect, label


def write_cloud(
    path: Path,
    cloud: Cloud,
    colours: NDArray,
    entries: list[Entry],
    frame: Frame,
    more: Callable[[slice], Mapping[str, NDArray]],
) -> None:
    """`more` gives further fields. A doubtful point that no defect took up is left out."""
    defect, label = _decided(cloud, entries)
    own = {"label": label, "confidence": cloud.confidence, "defect": defect, "views": cloud.views}
    header = _header(cloud, frame, {**own, **more(np.s_[:0]), "photo": cloud.best_view})
    with laspy.open(path, "w", header=header) as file:
        for start in range(0, len(cloud.points), POINTS_AT_ONCE):
            rows = np.s_[start : start + POINTS_AT_ONCE]
            data = laspy.ScaleAwarePointRecord.zeros(len(defect[rows]), header=header)
            data.x, data.y, data.z = frame.transform(cloud.points[rows]).T
            data.red, data.green, data.blue = colours[rows].T.astype(np.uint16) * 257
            data.return_number = data.number_of_returns = np.ones(len(data), np.uint8)
            extras = {name: values[rows] for name, values in own.items()}
            for name, values in {**extras, **more(rows), "photo": cloud.best_view[rows]}.items():
                data[name] = values
            kept = ~cloud.doubtful[rows] | (defect[rows] > 0)
            file.write_points(data if kept.all() else data[kept])


def read_seen(path: Path, most: float = np.inf) -> Iterator[tuple[NDArray, NDArray]]:
    """At `most` about so many points, in pieces, and the number of each one's photo or -1."""
    with laspy.open(path) as file:
        share, rng = most / max(file.header.point_count, 1), np.random.default_rng(0)
        for data in file.chunk_iterator(POINTS_AT_ONCE):
            data = data[rng.random(len(data)) < share]
            yield np.c_[data.x, data.y, data.z], np.array(data["photo"])
