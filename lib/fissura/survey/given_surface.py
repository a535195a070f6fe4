"""An existing cloud or mesh, in place of stereo."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pycolmap
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View, own_order, unit
from fissura.cubes import group_means, in_neighbourhoods, voxel_groups
from fissura.errors import InputError
from fissura.formats.colmap import views_of
from fissura.formats.surfaces import GivenSurface, read_declared, read_surface
from fissura.o3d import o3d
from fissura.parallel import threads
from fissura.raycast import Caster
from fissura.site import UNKNOWN, Site
from fissura.surface import Mesh, Surface
from fissura.survey.meshing import facets, mesh_through, neighbours
from fissura.survey.registration import MIN_EXTENT_PX, SAME_FRAME, converter

MIN_SPACING_PX = 6  # a denser cloud is averaged before rays are cast at it
VERTICES_PER_PHOTO = 110_000  # and so a large photo's pixels are many to a vertex
NORMAL_NEIGHBOURS, MESH_NEIGHBOURS = 16, 20
RING_NEIGHBOUR = 8
MAX_SIDE_RINGS = 5  # of a triangle, beside those near the cameras; stray points form no screen
MESH_SPACING_PX = 12  # of the points that label a mesh with large triangles
MAX_MESH_SAMPLES = 5_000_000
PROBED_VIEWS, PROBED_POINTS, GRID_CELLS = 24, 200_000, 12
MAX_PROJECTIONS = 1_500_000
MAX_GAP_PX = 15
NEIGHBOURHOOD_PX = 200


def _cloud_distances(points: NDArray, view: View) -> NDArray:
    """To the nearest point in each cell of a coarse grid over the photo."""
    cells = np.floor(view.project(points) / view.lens.size * GRID_CELLS)
    inside = ((cells >= 0) & (cells < GRID_CELLS)).all(1)
    nearest = np.full((GRID_CELLS, GRID_CELLS), np.inf)
    distances = np.linalg.norm(points[inside] - view.centre, axis=1)
    np.minimum.at(nearest, tuple(cells[inside].astype(int).T), distances)
    return nearest


def _ground_pixel(path: Path, given: GivenSurface, views: list[View]) -> float:
    """The usual size on what the photos show. The file may hold a whole site besides."""
    views = [views[n] for n in own_order(views, given.points[0])[:: len(views) // PROBED_VIEWS + 1]]
    if given.triangles is None:
        sample = given.points[:: len(given.points) // PROBED_POINTS + 1]
        views = views[:: len(views) * len(sample) // MAX_PROJECTIONS + 1]
        distances = [_cloud_distances(sample, view) for view in views]
    else:
        caster = Caster(Mesh(given.points, given.triangles))
        distances = [caster.cast(v.centre, v.lens.field @ v.rotation).distance for v in views]
    pixels = np.concatenate(
        [d[np.isfinite(d)] / v.lens.focal_px for d, v in zip(distances, views, strict=True)]
    )
    # A surface in another frame may lie in view, but as a distant speck.
    if not len(pixels) or np.ptp(given.bounds, axis=0).max() < MIN_EXTENT_PX * pixels.min():
        raise InputError(f"No camera looks at {path}. {SAME_FRAME}")
    return float(np.percentile(pixels, 30))


def _check_against_tie_points(path: Path, surface: Surface, model: pycolmap.Reconstruction) -> None:
    caster, gaps_px = Caster(surface.mesh), []
    views = [v for v in views_of(model) if model.find_image_with_name(v.name).num_points3D]
    for view in views[:: len(views) // PROBED_VIEWS + 1]:
        seen = model.find_image_with_name(view.name).get_observation_points2D()[:2000]
        rays = np.reshape([model.point3D(p.point3D_id).xyz - view.centre for p in seen], (-1, 3))
        if len(rays):
            distance = np.linalg.norm(rays, axis=1)
            gap = (
                np.abs(caster.cast(view.centre, unit(rays)).distance - distance) - surface.roughness
            )
            gaps_px += (gap / distance * view.lens.focal_px)[np.isfinite(gap)].tolist()
    if len(gaps_px) > 100 and (gap_px := np.percentile(gaps_px, 25)) > MAX_GAP_PX:
        raise InputError(
            f"{path} lies {gap_px:.0f} ground pixels off the cameras' tie points. {SAME_FRAME}"
        )


def cloud_surface(
    points: NDArray, normals: NDArray | None, views: list[View], pixel: float
) -> Surface:
    """`pixel` is the photos' ground pixel size. Missing or zero normals are estimated."""
    spacing_px = max(MIN_SPACING_PX, np.sqrt(np.prod(views[0].lens.size) / VERTICES_PER_PHOTO))
    cube = voxel_groups(points, spacing_px * pixel)
    centres = group_means(points, cube) - points[0]
    near, radii = neighbours(centres, MESH_NEIGHBOURS, RING_NEIGHBOUR)
    planes = facets(centres, near[:, :NORMAL_NEIGHBOURS])
    away = KDTree([view.centre - points[0] for view in views]).query(centres, workers=threads())[0]
    usual = float(np.median(radii[away <= 2 * max(pixel * views[0].lens.focal_px, away.min())]))
    mesh = mesh_through(planes, near, MAX_SIDE_RINGS * usual)

    all_normals = planes.normals.astype(np.float32).take(cube, axis=0)
    if normals is not None:
        usable = np.linalg.norm(normals, axis=1) > 0
        all_normals[usable] = unit(normals[usable].astype(np.float32))
    mesh = Mesh(mesh.vertices + points[0], mesh.triangles)
    return Surface(points, all_normals, mesh, 0.85 * usual, planes.noise)


def mesh_surface(mesh: Mesh, pixel: float) -> Surface:
    """The vertices are the points to label, with more on triangles too large to show coverage."""
    shape = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(mesh.vertices - mesh.vertices[0]),
        o3d.utility.Vector3iVector(mesh.triangles.astype(np.int32)),
    ).compute_vertex_normals()
    points, normals = mesh.vertices, np.array(shape.vertex_normals, np.float32)
    a, b, c = mesh.vertices[mesh.triangles.T]
    cells = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2 / (MESH_SPACING_PX * pixel) ** 2
    if wanted := min(int(cells[cells > 1].sum()), MAX_MESH_SAMPLES):
        shape.triangles = o3d.utility.Vector3iVector(mesh.triangles[cells > 1].astype(np.int32))
        shape.compute_triangle_normals()
        o3d.utility.random.seed(0)
        extra = shape.sample_points_uniformly(wanted, use_triangle_normal=True)
        points = np.r_[points, np.asarray(extra.points) + points[0]]
        normals = np.r_[normals, np.asarray(extra.normals, np.float32)]
    return Surface(points, normals, mesh, 0.0, sampled=len(points) - len(mesh.vertices))


def import_surface(
    path: Path, model: pycolmap.Reconstruction, site: Site = UNKNOWN, told: str | None = None
) -> Surface:
    """`site` is the cameras', and `told` the unit that the user gives them."""
    given, views = read_surface(path), views_of(model)
    convert = converter(path, read_declared(path), given.bounds, views, site, told)
    given = replace(given, points=convert(given.points))
    pixel = _ground_pixel(path, given, views)
    if given.rounding > pixel:
        raise InputError(
            f"{path} stores large coordinates in single precision, in steps of {given.rounding:g}. "
            "Export it in double precision, or as LAZ."
        )
    if given.triangles is None:
        # Neighbours in the file are then neighbours in a photo, and most photos can skip them.
        columns = [] if given.normals is None else [given.normals]
        points, *normals = in_neighbourhoods(given.points, NEIGHBOURHOOD_PX * pixel, *columns)
        del given
        surface = cloud_surface(points, next(iter(normals), None), views, pixel)
    else:
        surface = mesh_surface(Mesh(given.points, given.triangles), pixel)
    if model.num_points3D():
        _check_against_tie_points(path, surface, model)
    return surface
