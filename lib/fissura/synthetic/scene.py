"""A generated scene with its truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.classes import DEFECT_CLASSES
from fissura.formats.polylines import write_polylines
from fissura.surface import Mesh


@dataclass(frozen=True, eq=False)
class TrueDefect:
    kind: str
    polylines: list[NDArray]  # metres
    widths_mm: list[NDArray] | None = None  # of a crack, at each vertex
    area_m2: float | None = None
    depth_mm: float | None = None
    volume_m3: float | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    mesh: Mesh
    texels: NDArray  # (n, 2), the place of each vertex in the two images
    texture: NDArray
    labels: NDArray
    defects: list[TrueDefect]


def sheet(columns: NDArray, rows: NDArray) -> tuple[NDArray, NDArray]:
    """A grid's (x, y) vertices and its triangles."""
    index = np.arange(len(rows) * len(columns)).reshape(len(rows), -1)
    a, b, c, d = (
        i.ravel() for i in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:])
    )
    return np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2), np.r_[
        np.c_[a, b, c], np.c_[a, c, d]
    ]


def write_truth(folder: Path, scene: Scene) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind in DEFECT_CLASSES:
        found = [defect.polylines for defect in scene.defects if defect.kind == kind]
        write_polylines(folder / f"{kind}.obj", {f"{kind}_{n}": p for n, p in enumerate(found, 1)})
