"""Clouds and meshes as other programs write them."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import laspy
import lazrs
import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh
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
    rounding: float = 0.0  # what floating point has left of the largest coordinate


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


def _read_ply(path: Path) -> GivenSurface:
    """Through trimesh, as Open3D takes a truncated file for a whole one."""
    with path.open("rb") as file:
        parsed = load_ply(file, fix_texture=False, skip_materials=True)
    elements = parsed["metadata"]["_ply_raw"]
    for name, key in (("vertex", "vertices"), ("face", "faces")):
        if len(parsed.get(key, ())) < elements.get(name, {"length": 0})["length"]:
            raise ValueError(f"it ends before its last {name}")
    points, faces = parsed["vertices"], parsed.get("faces", ())
    triangles = triangulate_quads(faces) if len(faces) else None
    rounding = float(np.spacing(np.abs(points).max()))
    return GivenSurface(points.astype(float), parsed.get("vertex_normals"), triangles, rounding)


def _read_obj(path: Path) -> GivenSurface:
    """Open3D's reader rounds to float32, and trimesh's misplaces relative indices."""
    vertices: list[str] = []
    triangles = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in map(str.lstrip, file):
            if line.startswith(("v ", "v\t")):
                vertices.append(line)
            elif line.startswith(("f ", "f\t")):
                given = (
                    int(value.partition("/")[0]) for value in line.partition("#")[0].split()[1:]
                )
                first, *rest = (i - 1 if i >= 0 else len(vertices) + i for i in given)
                triangles += [(first, *pair) for pair in pairwise(rest)]
    if not vertices:
        raise ValueError("it has no vertices")
    points = np.loadtxt(vertices, usecols=(1, 2, 3), ndmin=2)
    return GivenSurface(points, None, np.array(triangles) if triangles else None)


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
