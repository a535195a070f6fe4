"""An existing cloud or mesh, in place of stereo."""

from pathlib import Path

import numpy as np
import open3d as o3d
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View, unit
from fissura.errors import InputError
from fissura.formats.surfaces import read_surface
from fissura.parallel import threads
from fissura.raycast import Caster
from fissura.surface import Mesh, Surface
from fissura.voxels import group_means, voxel_groups

MIN_SPACING_PX = 6  # a denser cloud is averaged before rays are cast at it
NORMAL_NEIGHBOURS = 16
DISC_NEIGHBOUR, DISC_SHARE = 8, 0.85  # a disc reaches this share of the way to that neighbour
MAX_DISC_RATIO = 4  # to the median disc; a stray point must not become a screen
MESH_SPACING_PX = 12  # of the points that label a mesh with large triangles
MAX_MESH_SAMPLES = 5_000_000


def _ground_pixel(points: NDArray, views: list[View]) -> float:
    """The median, over the points, of the finest pixel among the cameras."""
    sample = points[:: len(points) // 2000 + 1]
    distance, nearest = KDTree([view.centre for view in views]).query(sample)
    return float(np.median(distance / np.array([view.lens.focal_px for view in views])[nearest]))


def _discs(centres: NDArray, normals: NDArray, radii: NDArray) -> Mesh:
    """A hexagon on each point. Unlike a fitted mesh, they close no real opening."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)]))
    angles = np.arange(6)[:, None] * np.pi / 3
    spokes = first[:, None] * np.cos(angles) + np.cross(normals, first)[:, None] * np.sin(angles)
    fan = np.array([[0, 1, 2], [2, 3, 4], [4, 5, 0], [0, 2, 4]], np.int32)
    triangles = fan + 6 * np.arange(len(centres), dtype=np.int32)[:, None, None]
    vertices = centres[:, None] + radii[:, None, None] * spokes
    return Mesh(vertices.reshape(-1, 3), triangles.reshape(-1, 3))


def cloud_surface(points: NDArray, normals: NDArray | None, pixel: float) -> Surface:
    """`pixel` is the photos' ground pixel size. Missing or zero normals are estimated."""
    cube = voxel_groups(points, MIN_SPACING_PX * pixel)
    centres = group_means(points - points[0], cube)
    count = min(NORMAL_NEIGHBOURS, len(centres))
    distance, near = KDTree(centres).query(centres, np.arange(1, count + 1), workers=threads())
    around = centres[near] - centres[near].mean(1, keepdims=True)
    axes = np.linalg.eigh(around.swapaxes(1, 2) @ around)[1][..., 0]
    radii = DISC_SHARE * distance[:, min(DISC_NEIGHBOUR, count - 1)]
    radii = np.minimum(radii, MAX_DISC_RATIO * np.median(radii))

    all_normals = axes.astype(np.float32)[cube]
    if normals is not None:
        usable = np.linalg.norm(normals, axis=1) > 0
        all_normals[usable] = unit(normals[usable].astype(np.float32))
    return Surface(points, all_normals, _discs(centres + points[0], axes, radii), np.median(radii))


def mesh_surface(mesh: Mesh, pixel: float) -> Surface:
    """The vertices are the points to label, with more on triangles too large to show coverage."""
    shape = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(mesh.vertices - mesh.vertices[0]),
        o3d.utility.Vector3iVector(mesh.triangles.astype(np.int32)),
    ).compute_vertex_normals()
    points, normals = mesh.vertices, np.array(shape.vertex_normals, np.float32)
    wanted = min(int(shape.get_surface_area() / (MESH_SPACING_PX * pixel) ** 2), MAX_MESH_SAMPLES)
    if wanted > len(points):
        o3d.utility.random.seed(0)
        extra = shape.sample_points_uniformly(wanted, use_triangle_normal=True)
        points = np.r_[points, np.asarray(extra.points) + points[0]]
        normals = np.r_[normals, np.asarray(extra.normals, np.float32)]
    return Surface(points, normals, mesh, 0.0)


def import_surface(path: Path, views: list[View]) -> Surface:
    given = read_surface(path)
    pixel = _ground_pixel(given.points, views)
    if given.triangles is None:
        surface = cloud_surface(given.points, given.normals, pixel)
    else:
        surface = mesh_surface(Mesh(given.points, given.triangles), pixel)
    caster = Caster(surface.mesh)
    seen = (
        np.isfinite(caster.cast(v.centre, v.lens.field @ v.rotation).distance).any() for v in views
    )
    if not any(seen):
        raise InputError(
            f"No camera looks at {path}. Export it in the same frame and unit as the cameras."
        )
    return surface
