"""A scan's report.html."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.ct.evaluation import Score
from fissura.ct.importing import Header
from fissura.ct.measures import UNKNOWN_SIDES, Cracks
from fissura.ct.meshes import crack_mesh
from fissura.ct.tables import axis_names
from fissura.formats.chunks import Layers
from fissura.formats.marks import Marks
from fissura.report.page import plotly_source, typed, write_page
from fissura.report.slices import FALSE, MARKED, MISSED, Slicing, grey_pictures, overlays
from fissura.scan_config import MethodName, Scan

TRIANGLES = 400_000  # for all methods together
LISTED = 40


@dataclass(frozen=True)
class Finding:
    marks: Marks
    cracks: Cracks
    scores: list[Score]


def _plots(finding: Finding, corner: NDArray, budget: int) -> dict[str, object]:
    cracks = finding.cracks
    mesh = crack_mesh(finding.marks, cracks, budget)
    points = (mesh.vertices + corner) * (cracks.voxel_mm or UNKNOWN_SIDES)
    areas = np.trim_zeros(cracks.histogram.sum(0), "b")
    return {
        "mesh": {
            **{axis: typed(points[:, k], "f4") for k, axis in enumerate("zyx")},
            **{name: typed(mesh.triangles[:, k], "u4") for k, name in enumerate("ijk")},
            "intensity": typed(mesh.apertures, "f4"),
            "customdata": typed(mesh.ids, "u2"),
        },
        "apertures": (cracks.bin_width * np.arange(len(areas))).tolist(),
        "areas": areas.tolist(),
        # A few junctions would take most of the colours.
        "widest": cracks.bin_width * float(np.searchsorted(areas.cumsum(), 0.99 * areas.sum()) + 1),
    }


def write_scan_report(
    path: Path,
    name: str,
    scan: Scan,
    header: Header,
    grey: Layers,
    truth: Layers | None,
    findings: Mapping[MethodName, Finding],
) -> None:
    voxel_mm = scan.voxel_mm or header.voxel_mm
    sides, corner = np.array(voxel_mm or UNKNOWN_SIDES), np.array([a.start for a in header.region])
    slicing = Slicing.of(grey.shape)
    truths = truth and slicing.cuts(truth.planes(), mask=True)
    methods = {}
    for method, finding in findings.items():
        masks = slicing.cuts(finding.marks.planes(), mask=True)
        methods[method] = _plots(finding, corner, TRIANGLES // len(findings)) | {
            "overlays": list(map(overlays, masks, truths or masks))
        }
    first = next(iter(findings.values())).cracks
    write_page(
        path,
        "scan.html.j2",
        name=name,
        scan=scan,
        header=header,
        voxel_mm=voxel_mm,
        findings=findings,
        listed_cracks=LISTED,
        corner=corner,
        axis_names=axis_names,
        aspects=[np.divide(*np.delete(grey.shape * sides, axis)[::-1]) for axis in range(3)],
        colours={"marked": MARKED, "false": FALSE, "missed": MISSED},
        plotly=plotly_source(),
        data={
            "unit": "mm" if voxel_mm else "voxels",
            "box": ((np.array([corner, corner + grey.shape]) - 0.5) * sides).T.tolist(),
            "indices": [
                (own + start).tolist() for own, start in zip(slicing.indices, corner, strict=True)
            ],
            "start": (
                corner + (first.centre[0] if len(first.centre) else np.divide(grey.shape, 2))
            ).tolist(),
            "grey": [grey_pictures(planes) for planes in slicing.cuts(grey.planes(), mask=False)],
            "methods": methods,
        },
    )
