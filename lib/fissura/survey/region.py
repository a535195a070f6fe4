"""The part of the scene that is inspected."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fissura.cloud import Cloud
from fissura.config import Region
from fissura.errors import InputError
from fissura.frame import Frame
from fissura.parallel import threads


def _in_mesh(points: NDArray, region: Region, margin: NDArray) -> NDArray:
    from trimesh import Trimesh

    from fissura.formats.surfaces import read_surface
    from fissura.o3d import o3d

    assert region.mesh
    given = read_surface(region.mesh)
    if given.triangles is None:
        raise InputError(f"{region.mesh} has no faces. Give a mesh, or boxes.")
    origin = given.points.mean(0)
    closed = Trimesh(given.points - origin, given.triangles).is_watertight
    if not (closed or margin.any()):
        raise InputError(f"{region.mesh} is not closed. Close it, or set 'region.margin'.")
    scene, local = o3d.t.geometry.RaycastingScene(threads()), (points - origin).astype(np.float32)
    scene.add_triangles(
        (given.points - origin).astype(np.float32), given.triangles.astype(np.uint32)
    )
    held = np.zeros(len(points), bool)
    if closed:
        held |= scene.compute_occupancy(local, threads(), nsamples=3).numpy() > 0
    if margin.any():
        held |= scene.compute_distance(local, threads()).numpy() <= margin
    return held


def inside(points: NDArray, region: Region, play: ArrayLike = 0) -> NDArray:
    """`play` adds to the region's margin, for each point or for all."""
    margin = np.atleast_1d(np.add(region.margin, play))
    held = _in_mesh(points, region, margin) if region.mesh else np.zeros(len(points), bool)
    for box in region.boxes:
        low, high = np.sort(box, axis=0)
        held |= ((points >= low - margin[:, None]) & (points <= high + margin[:, None])).all(1)
    return held


def within(cloud: Cloud, region: Region, frame: Frame) -> Cloud:
    """The region is in the results' frame."""
    if frame.adrift:
        raise InputError(f"The region has no frame to lie in. {frame.problem}")
    points = frame.transform(cloud.points)
    kept = inside(points, region)
    if not kept[: cloud.surface_count].any():
        low, high = (np.round(limit, 2).tolist() for limit in (points.min(0), points.max(0)))
        raise InputError(
            f"The region holds none of the surface, which reaches from {low} to {high}. "
            "Give it in those coordinates."
        )
    return cloud.only(kept)
