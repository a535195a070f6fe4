"""Clouds and meshes as other programs write them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path

import laspy
import lazrs
import numpy as np
import pye57
from numpy.typing import NDArray
from pyproj import CRS

from fissura.errors import InputError
from fissura.formats.faults import decoding, within_limit
from fissura.frame import METRES_PER_UNIT
from fissura.site import metres_of
from fissura.surface import Mesh

NORMAL_FIELDS = (("nx", "ny", "nz"), ("normalx", "normaly", "normalz"))  # LAS has no standard
MAX_POINTS, MAX_FILE_MB, MAX_HEADER_LINES = 500_000_000, 50_000, 100
POINTS_AT_ONCE = 1_000_000
_NUMBER = r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?"
TEXT_ROW = re.compile(rf"\s*{_NUMBER}(\s*;\s*|\s+|\s*,\s*){_NUMBER}\s*[;,\s]\s*{_NUMBER}")
GROUND_UNIT, HEIGHT_UNIT = 3076, 4099  # GeoTIFF's keys
GEOTIFF_UNITS = {9001: 1.0, 9002: METRES_PER_UNIT["ft"], 9003: METRES_PER_UNIT["us-ft"]}


@dataclass(frozen=True, eq=False)
class GivenSurface:
    points: NDArray  # float64, which site coordinates need
    normals: NDArray | None = None
    triangles: NDArray | None = None
    rounding: float = 0.0  # what floating point has left of the largest coordinate

    @cached_property
    def bounds(self) -> NDArray:
        return np.array([[end(axis) for axis in self.points.T] for end in (np.min, np.max)])


@dataclass(frozen=True, eq=False)
class Declared:
    """What a surface's file says of its coordinates."""

    metres: tuple[float, float] | None = None  # of a unit along the ground, and of one of height
    crs: CRS | None = None


def _check_count(path: Path, count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(
            f"{path} has {count:,} points, over {MAX_POINTS:,}. Thin it: a coarse one serves."
        )


def _normal_fields(names: list[str]) -> list[str]:
    known = {name.lower().replace("_", "").replace(" ", ""): name for name in names}
    return next(([known[n] for n in axes] for axes in NORMAL_FIELDS if set(axes) <= set(known)), [])


def _read_las(path: Path) -> GivenSurface:
    with laspy.open(path) as reader:
        _check_count(path, count := reader.header.point_count)
        fields = _normal_fields(list(reader.header.point_format.extra_dimension_names))
        points, normals, done = np.empty((count, 3)), np.empty((count, len(fields)), np.float32), 0
        for piece in reader.chunk_iterator(POINTS_AT_ONCE):
            if not len(piece):
                break
            rows, done = np.s_[done : done + len(piece)], done + len(piece)
            for axis, name in enumerate("xyz"):
                points[rows, axis] = piece[name]
            for axis, name in enumerate(fields):
                normals[rows, axis] = piece[name]
    if done != count:
        raise ValueError(f"it ends after {done} of {count} points")
    return GivenSurface(points, normals if fields else None)


def _read_ply(path: Path) -> GivenSurface:
    """Through trimesh, as Open3D takes a truncated file for a whole one."""
    from trimesh.exchange.ply import load_ply
    from trimesh.geometry import triangulate_quads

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


def _read_e57(path: Path) -> GivenSurface:
    """All its scans, each moved by its pose."""
    with pye57.E57(str(path)) as file:
        _check_count(path, sum(file.get_header(n).point_count for n in range(file.scan_count)))
        scans = (file.read_scan(n, ignore_missing_fields=True) for n in range(file.scan_count))
        parts = [np.column_stack([scan[f"cartesian{axis}"] for axis in "XYZ"]) for scan in scans]
    return GivenSurface(np.concatenate(parts).astype(float))


def _read_text(path: Path) -> GivenSurface:
    """The first three columns, below any title, header or count."""
    with path.open(encoding="utf-8-sig") as file:
        title = []
        for line in islice(file, MAX_HEADER_LINES):
            if found := TEXT_ROW.match(line):
                break
            title += line.split()
        else:
            raise ValueError("no line begins with three numbers")
        commas = found[1].strip() == ","
        rows = (
            row.replace(",", " " if commas else ".").replace(";", " ")
            for row in chain([line], file)
        )
        points = np.loadtxt(rows, usecols=(0, 1, 2), ndmin=2)
    if len(title) == 1 and title[0].isdigit() and len(points) < int(title[0]):
        raise ValueError(f"it ends after {len(points)} of {title[0]} points")
    return GivenSurface(points)


READERS = {".las": _read_las, ".laz": _read_las, ".ply": _read_ply, ".obj": _read_obj}
READERS |= {".e57": _read_e57} | dict.fromkeys((".xyz", ".txt", ".csv", ".pts", ".asc"), _read_text)
LIBRARY_ERRORS = laspy.LaspyException, lazrs.LazrsError, pye57.libe57.E57Exception


def read_declared(path: Path) -> Declared:
    """From the header. An E57 without a coordinate system may hold a model of any scale."""
    crs, keys = None, {}
    with decoding(path, *LIBRARY_ERRORS):
        if READERS.get(path.suffix.lower()) is _read_e57:
            with pye57.E57(str(path)) as file:
                told = (
                    file.root.isDefined("coordinateMetadata")
                    and file.root["coordinateMetadata"].value()
                )
            crs = CRS(told) if told and re.match(r"EPSG:|[A-Z_]+\[", told) else None
            crs = crs if crs and not crs.is_engineering else None
        elif READERS.get(path.suffix.lower()) is _read_las:
            with laspy.open(path) as reader:
                crs = reader.header.parse_crs()
                directories = reader.header.vlrs.get("GeoKeyDirectoryVlr")
            keys = {key.id: key.value_offset for each in directories for key in each.geo_keys}
    ground, height = (GEOTIFF_UNITS.get(keys.get(key, 0)) for key in (GROUND_UNIT, HEIGHT_UNIT))
    if crs and crs.is_geographic and ground:  # a grid of its own, which has no code
        crs = None
    if crs and not crs.is_engineering:
        ground, own = ground or metres_of(crs)[0], metres_of(crs)[1]
        return Declared(
            (ground, height or (own if len(crs.axis_info) > 2 or crs.is_geographic else ground)),
            crs,
        )
    return Declared((ground, height or ground) if ground else None)


def read_bounds(path: Path) -> NDArray:
    """The least and the greatest coordinates (2, 3), from the header where it has them."""
    if READERS.get(path.suffix.lower()) is _read_las:
        with decoding(path, *LIBRARY_ERRORS), laspy.open(path) as reader:
            _check_count(path, reader.header.point_count)
            if (reader.header.maxs > reader.header.mins).any():
                return np.array([reader.header.mins, reader.header.maxs])
    return read_surface(path).bounds


def read_surface(path: Path) -> GivenSurface:
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"{path} is not a known kind of surface. Export it as LAS, LAZ, E57, PLY, OBJ or XYZ."
        )
    with decoding(path, *LIBRARY_ERRORS):
        given = READERS[path.suffix.lower()](within_limit(path, MAX_FILE_MB))
    count, corners = len(given.points), given.triangles
    if count < 3 or not np.isfinite(given.points).all():
        raise InputError(f"{path} has no points, or some that are not numbers. Export it again.")
    if corners is not None and (not corners.size or corners.min() < 0 or corners.max() >= count):
        raise InputError(f"{path} has faces without vertices. Export it again.")
    return given


def write_mesh(path: Path, mesh: Mesh) -> None:
    """In float32, which suits a mesh near the origin."""
    from trimesh import Trimesh

    Trimesh(mesh.vertices, mesh.triangles, process=False).export(path)
