"""Clouds and meshes as other programs write them."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import laspy
import lazrs
import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh
from trimesh.exchange.obj import load_obj
from trimesh.exchange.ply import load_ply
from trimesh.geometry import triangulate_quads

from fissura.errors import InputError
from fissura.surface import Mesh

NORMAL_FIELDS = (("nx", "ny", "nz"), ("normalx", "normaly", "normalz"))  # LAS has no standard


@dataclass(frozen=True, eq=False)
class GivenSurface:
    points: NDArray  # float64, which site coordinates need
    normals: NDArray | None = None
    triangles: NDArray | None = None


def _normal_fields(names: list[str]) -> list[str]:
    known = {name.lower().replace("_", "").replace(" ", ""): name for name in names}
    return next(([known[n] for n in axes] for axes in NORMAL_FIELDS if set(axes) <= set(known)), [])


def _read_las(path: Path) -> GivenSurface:
    with laspy.open(path) as reader:
        count = reader.header.point_count
        cloud = reader.read()
    if len(cloud) != count:
        raise ValueError(f"it ends after {len(cloud)} of {count} points")
    fields = _normal_fields(list(cloud.point_format.extra_dimension_names))
    return GivenSurface(cloud.xyz, np.column_stack([cloud[f] for f in fields]) if fields else None)


def _joined(parts: list[dict[str, Any]]) -> GivenSurface:
    """One surface from what trimesh parsed. Open3D's readers round meshes to float32."""
    starts = np.cumsum([0, *(len(part["vertices"]) for part in parts)])
    triangles = [
        triangulate_quads(part["faces"]) + start
        for part, start in zip(parts, starts, strict=False)
        if part.get("faces") is not None and len(part["faces"])
    ]
    return GivenSurface(
        np.concatenate([part["vertices"] for part in parts], dtype=float),
        None if triangles else parts[0].get("vertex_normals"),
        np.concatenate(triangles) if triangles else None,
    )


def _read_ply(path: Path) -> GivenSurface:
    with path.open("rb") as file:
        parsed = load_ply(file, fix_texture=False, skip_materials=True)
    for name, element in parsed["metadata"]["_ply_raw"].items():
        key = {"vertex": "vertices", "face": "faces"}.get(name)
        if key and len(parsed.get(key, ())) < element["length"]:
            raise ValueError(f"it ends before its last {name}")
    return _joined([parsed])


def _read_obj(path: Path) -> GivenSurface:
    text = io.StringIO(path.read_text("utf-8-sig", "replace"))
    parsed = load_obj(text, skip_materials=True, group_material=False)
    return _joined(list(parsed["geometry"].values()) if "geometry" in parsed else [parsed])


READERS = {".las": _read_las, ".laz": _read_las, ".ply": _read_ply, ".obj": _read_obj}
BROKEN = (
    ValueError,
    KeyError,
    EOFError,
    OverflowError,
    MemoryError,
    IndexError,
    TypeError,
    laspy.LaspyException,
    lazrs.LazrsError,
)


def read_surface(path: Path) -> GivenSurface:
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"{path} is not a known kind of surface. Export it as LAS, LAZ, PLY or OBJ."
        )
    try:
        given = READERS[path.suffix.lower()](path)
    except BROKEN as error:
        raise InputError(f"{path} cannot be read ({error}). Export it again.") from None
    count, corners = len(given.points), given.triangles
    if count < 3 or not np.isfinite(given.points).all():
        raise InputError(f"{path} has no points, or some that are not numbers. Export it again.")
    if corners is not None and (not corners.size or corners.min() < 0 or corners.max() >= count):
        raise InputError(f"{path} has faces without vertices. Export it again.")
    return given


def write_mesh(path: Path, mesh: Mesh) -> None:
    """In float32, which suits a mesh near the origin."""
    Trimesh(mesh.vertices, mesh.triangles, process=False).export(path)
