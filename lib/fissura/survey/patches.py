"""A patch's outline and area on the unfolded surface, and a spall's depth and volume."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.classes import CLASSES, CORROSION, EXPOSED_REBAR, SPALLING
from fissura.cloud import Cloud, Defect
from fissura.config import Outline
from fissura.survey.cluster import extent
from fissura.survey.hollows import depth_and_volume, unlabelled_hollow
from fissura.survey.outline import outline
from fissura.survey.sound_surface import Reference, SoundSurface, facing
from fissura.survey.unfolding import Plane, Unfolding

NO_POINTS = np.empty((0, 3))
ON_PATCH_PX = 6
MAX_FOLDED_SHARE = 0.15  # of a patch, that may face away from the plane it is outlined in


def _filling(points: NDArray, sound: Reference, step: float) -> NDArray:
    """Points `step` apart round each of the surface's own, which are too sparse to outline."""
    reach = max(0.75 * sound.spacing, step)
    around = np.mgrid[-reach:reach:step, -reach:reach:step].reshape(2, -1).T + step / 2
    around = around[np.linalg.norm(around, axis=1) <= reach]
    flat = (sound.surface.flat(points)[:, None] + around).reshape(-1, 2)
    return sound.surface.lifted(flat, sound.surface.height(points).repeat(len(around)))


@dataclass(frozen=True)
class Patches:
    cloud: Cloud
    sound: SoundSurface
    settings: Outline

    def _outward(self, members: NDArray, points: NDArray) -> NDArray:
        """The members' normals, then those of the nearest for further `points`."""
        if len(more := points[len(members) :]):
            members = np.r_[members, members[KDTree(self.cloud.points[members]).query(more)[1]]]
        return self.cloud.normals[members]

    def _outlined(
        self, kind: str, members: NDArray, more: NDArray, reference: Reference | None = None
    ) -> tuple[Defect, shapely.Geometry, Reference | None]:
        points = np.r_[self.cloud.points[members], more]
        pixel = float(np.median(self.cloud.pixel[members]))
        if self.settings.unfold and not reference:
            reference = self.sound.reference(points, self._outward(members, points), pixel)
        surface: Unfolding
        stretch: float | None
        if reference:
            surface, stretch = reference.surface, 1.0
        elif self.settings.unfold:
            surface, stretch = facing(points, self.sound, pixel)
        else:
            surface, stretch = Plane.through(points), 1.0
        if self.settings.unfold and isinstance(surface, Plane):
            behind = np.mean(self.cloud.normals[members] @ surface.axes[2] < 0)
            stretch = stretch if min(behind, 1 - behind) < MAX_FOLDED_SHARE else None
        radius = self.settings.alpha_radius_px * pixel
        rings, shape = outline(points, self.sound.near(points), surface, radius)
        area = shape.area * stretch if shape.area and stretch else None
        return Defect(kind, members, pixel, rings, area), shape, reference if area else None

    def rust(self, members: NDArray) -> Defect:
        return self._outlined(CLASSES[CORROSION], members, NO_POINTS)[0]

    def spall(self, members: NDArray) -> tuple[Defect, NDArray]:
        """Also the points that its hollow adds to its labelled ones."""
        spall, shape, reference = self._outlined(CLASSES[SPALLING], members, more := NO_POINTS)
        if not reference:
            return spall, more
        points = self.cloud.points[members]
        near = self.sound.shape_near(points, spall.pixel, 1.2 * extent(points))
        reach = max(reference.spacing / 2, ON_PATCH_PX * spall.pixel)
        own = np.isfinite(KDTree(points).query(near, distance_upper_bound=reach)[0])
        if len(further := unlabelled_hollow(near, own, shape, reference)):
            step, own[further] = self.settings.alpha_radius_px * spall.pixel / 3, True
            more = _filling(near[further], reference, step)
            spall, shape, reference = self._outlined(spall.kind, members, more)
        depth, volume = depth_and_volume(near[own], shape, reference) if reference else (None, None)
        return replace(spall, depth=depth, volume=volume), more

    def rebar(self, hollow: NDArray, bars: list[NDArray], more: NDArray) -> list[Defect]:
        """The union, then each bar. A bar has no sound surface of its own round it."""
        union, _, reference = self._outlined(EXPOSED_REBAR, np.concatenate([hollow, *bars]), more)
        kind = CLASSES[CORROSION]
        return [union, *(self._outlined(kind, bar, NO_POINTS, reference)[0] for bar in bars)]
