"""The structure, its defects and its cameras, as the page's 3D view takes them."""

import base64

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import unit
from fissura.classes import CLASSES, CRACK
from fissura.register import Entry
from fissura.report.coverage import coverage_bands
from fissura.report.drawing import PENS, stretches
from fissura.report.inspection import Inspection
from fissura.report.overview import directions
from fissura.report.page import typed
from fissura.survey.meshing import mesh_of_points
from fissura.survey.sketch import Sketch

VERTICES, LINE_VERTICES = 70_000, 60_000
LIFT_SPACINGS = 0.8  # so that the coarse surface does not hide a line on it
DIGITS = 5
PYRAMID = [1, 2, 3, 4, 1, 0, 2, 3, 0, 4]


def scene_of(inspection: Inspection, sketch: Sketch) -> dict[str, object]:
    """Upright, about the origin and of size 1."""
    sketch, spacing = sketch.thinned(VERTICES)
    right, down, ahead = directions(inspection.views, inspection.up)[0]
    rotation = np.array([right, ahead, -down])
    low, high = np.percentile(sketch.points @ rotation.T, [0.5, 99.5], axis=0)
    size = max(float((high - low).max()), spacing)

    def placed(points: NDArray) -> NDArray:
        return (points @ rotation.T - (low + high) / 2) / size

    def listed(points: NDArray) -> list[float]:
        return placed(points).round(DIGITS).ravel().tolist()

    total = sum(len(line) for entry in inspection.entries for line in entry.polylines)
    stride = total // LINE_VERTICES + 1

    def defect(entry: Entry) -> dict[str, object]:
        vertices, normal = (
            np.concatenate(entry.polylines),
            unit(np.concatenate(entry.normals).mean(0, float)),
        )
        lift = LIFT_SPACINGS * spacing * (1.5 if entry.parts else 1)
        lifted = [
            p + lift * unit(n + normal) for p, n in zip(entry.polylines, entry.normals, strict=True)
        ]
        pieces = ((pen, lifted[number][run]) for pen, number, run in stretches(entry))
        return {
            "lines": [
                [PENS.index(pen), listed(np.vstack([line[:-1:stride], line[-1]]))]
                for pen, line in pieces
            ],
            "centre": listed(vertices.mean(0)),
            "radius": round(
                float(np.linalg.norm(vertices - vertices.mean(0), axis=1).max() / size), DIGITS
            ),
            "closed": entry.kind != CLASSES[CRACK],
            "normal": (rotation @ normal).round(2).tolist(),
        }

    length = 0.1 * float(
        np.median(KDTree(sketch.points[::20]).query([v.centre for v in inspection.views])[0])
    )
    cameras = []
    for view in inspection.views:
        corners = view.rays(np.array([[0, 0], [1.0, 0], [1, 1], [0, 1]]) * view.lens.size)
        cameras.append(
            listed(np.vstack([view.centre, view.centre + length * np.nan_to_num(corners)])[PYRAMID])
        )
    triangles = mesh_of_points(sketch.points, sketch.normals, spacing)
    bands, legend = coverage_bands(sketch.views, sketch.thinnest_mm)
    return {
        "mesh": {
            **{
                axis: typed(values, "f4")
                for axis, values in zip("xyz", placed(sketch.points).T, strict=True)
            },
            **{name: typed(values, "u4") for name, values in zip("ijk", triangles.T, strict=True)},
        },
        "colours": base64.b64encode(
            np.c_[sketch.colours, bands].astype(np.uint8).tobytes()
        ).decode(),
        "coverage": [
            [name, colour, bool(n in bands)] for n, (name, colour) in enumerate(legend.items())
        ],
        "pens": [vars(pen) for pen in PENS],
        "defects": {entry.id: defect(entry) for entry in inspection.entries},
        "cameras": cameras,
        "sides": ((high - low) / size).tolist(),
        "reach": float(max(np.abs(placed(sketch.points)).max(), np.abs(cameras).max())) * 1.01,
    }
