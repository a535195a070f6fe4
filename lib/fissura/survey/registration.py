"""A given surface, brought into the unit and the grid of the given cameras."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View
from fissura.errors import InputError
from fissura.formats.surfaces import Declared
from fissura.frame import METRES_PER_UNIT
from fissura.site import Site, horizontal, metres_of, reprojected, unit_named

SAME_FRAME = "Export it in the same frame, unit and height datum as the cameras."
MIN_EXTENT_PX = 50


def shared_site(cameras: Site, surface: Declared, told: str | None) -> Site:
    """What the cameras' file leaves open, the surface's may tell."""
    unit = surface.metres and unit_named(surface.metres[0])
    if not unit or cameras.crs or (cameras.unit or told or unit) != unit:
        return cameras
    crs = surface.crs and horizontal(surface.crs)
    return replace(cameras, unit=unit, crs=crs if crs and crs.is_projected else None)


def converter(
    path: Path, surface: Declared, bounds: NDArray, views: list[View], site: Site, told: str | None
) -> Callable[[NDArray], NDArray]:
    """From the file's coordinates, which lie within `bounds` (2, 3), to the cameras'."""
    source, target = surface.crs, site.crs
    if source and target and surface.metres and horizontal(source) != target:
        heights = [1, 1, surface.metres[1] / metres_of(source)[1]]
        return lambda points: reprojected(points * heights, source, target)
    if surface.metres:
        ground, height = surface.metres
        if np.isnan(ground):
            raise InputError(f"{path} is in degrees. {SAME_FRAME}")
        wanted = METRES_PER_UNIT.get(site.unit or told or "", ground)
        factors = np.array([ground, ground, height]) / wanted
        return lambda points: points if (factors == 1).all() else points * factors

    def gap(shift: NDArray) -> float:
        middle = np.mean([view.centre for view in views], axis=0) - shift
        return float(np.linalg.norm(middle - np.clip(middle, *bounds)))

    shift = np.zeros(3) if site.offset is None else min(np.zeros(3), site.offset, key=gap)
    return lambda points: points + shift if shift.any() else points


def check_in_view(path: Path, bounds: NDArray, views: list[View]) -> None:
    """A surface in another frame lies out of view, or in view as a distant speck."""
    steps = np.linspace(bounds.min(0), bounds.max(0), 12).T
    lattice = np.stack(np.meshgrid(*steps), -1).reshape(-1, 3)
    size = np.ptp(bounds, axis=0).max()
    for view in views:
        away = np.linalg.norm(view.centre - np.clip(view.centre, lattice[0], lattice[-1]))
        pixels = view.project(lattice)
        seen = ((pixels >= 0) & (pixels < view.lens.size)).all(1).any()
        if away < size / 2 or (seen and size > MIN_EXTENT_PX * away / view.lens.focal_px):
            return
    raise InputError(f"No camera looks at {path}. {SAME_FRAME}")
