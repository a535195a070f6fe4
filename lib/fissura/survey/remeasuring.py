"""Defects that an engineer has drawn or reclassified, measured as any other is."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from fissura.camera import View, unit
from fissura.classes import CLASSES, CORROSION, CRACK, SPALLING
from fissura.cloud import Cloud, Cluster, Defect
from fissura.config import Survey
from fissura.formats.photos import Album
from fissura.frame import Frame
from fissura.probabilities import Probabilities
from fissura.raycast import Caster
from fissura.register import Entry
from fissura.surface import Surface
from fissura.survey.colorize import marked_points
from fissura.survey.cracks import trace_cracks
from fissura.survey.dbscan import dbscan
from fissura.survey.patches import Patches
from fissura.survey.register import build_register
from fissura.survey.sound_surface import SoundSurface
from fissura.survey.valleys import LONE_DARKNESS, SLACK_PX, darkest_path
from fissura.survey.width import measure_widths
from fissura.voxels import split_by

CLICK_SHARE = 0.004  # of the photo's longer side: how far a click may miss its crack
MAX_SIDE_PX = 600  # between two clicks; a longer side could stray to another crack
PEN_PX = 3
JOINED_PX, SAME_FACE_PX, MIN_POINTS = 10, 40, 12
HIDDEN_PX = 25


def _along_the_crack(grey: NDArray, clicks: NDArray) -> NDArray:
    """Between clicks, the line follows the photo's dark valley, where there is one."""
    slack, pieces = max(round(CLICK_SHARE * max(grey.shape)), SLACK_PX), []
    for ends in pairwise(clicks):
        if np.linalg.norm(ends[1] - ends[0]) >= 1:
            path, darkness = darkest_path(grey, *ends, slack)
            pieces.append(path if np.median(darkness) > LONE_DARKNESS else np.array(ends))
    return np.concatenate(pieces or [clicks])


def _one_face(cloud: Cloud) -> NDArray:
    """A drawing that crosses a pipe or an opening also falls on what is before or behind."""
    pixel = float(np.median(cloud.pixel))
    groups = split_by(dbscan(cloud.points, JOINED_PX * pixel, 1))
    main = max(groups, key=len)
    normal = unit(cloud.normals[main].mean(0))
    heights = (cloud.points - cloud.points[main].mean(0)) @ normal
    reach = np.abs(heights[main]).max() + SAME_FACE_PX * pixel
    return np.concatenate([group for group in groups if np.abs(heights[group]).min() < reach])


class Remeasurer:
    """Works in the cameras' own frame. `cloud` gains the points of what is drawn."""

    def __init__(
        self,
        cloud: Cloud,
        surface: Surface,
        views: list[View],
        album: Album,
        frame: Frame,
        settings: Survey,
    ) -> None:
        self.cloud, self.views, self.album, self.frame = cloud, views, album, frame
        self._surface, self._settings = surface, settings
        self._own = len(cloud.points)

    @property
    def added(self) -> Cloud | None:
        rows = np.arange(self._own, len(self.cloud.points))
        return self.cloud.only(rows) if len(rows) else None

    @cached_property
    def _caster(self) -> Caster:
        return Caster(self._surface.mesh)

    @cached_property
    def _patches(self) -> Patches:
        seen = self.cloud.pixel[:: len(self.cloud.pixel) // 100_000 + 1]
        sound = SoundSurface(self.cloud, float(np.median(seen[seen > 0])))
        return Patches(self.cloud, sound, self._settings.outline)

    def is_hidden(self, entry: Entry, view: View) -> bool:
        """Whether nearly all of a defect lies behind something."""
        some = entry.members[:: len(entry.members) // 200 + 1]
        ways = self.cloud.points[some] - view.centre
        distance = np.linalg.norm(ways, axis=1)
        gap = distance - self._caster.cast(view.centre, unit(ways)).distance
        margin = HIDDEN_PX * distance / view.lens.focal_px + self._surface.roughness
        return bool(np.mean(gap > margin) > 0.9)

    def as_kind(self, members: NDArray, kind: str) -> Entry | None:
        cloud, pixel = self.cloud, float(np.median(self.cloud.pixel[members]))
        if kind != CLASSES[CRACK]:
            patches = replace(self._patches, cloud=cloud)
            area = (
                patches.rust(members) if kind == CLASSES[CORROSION] else patches.spall(members)[0]
            )
            return build_register(
                cloud, [], [], [replace(area, kind=kind)], self.views, self.frame
            )[0]
        pieces = trace_cracks(cloud, [Cluster(kind, members, pixel)], self._settings.cracks.loops)
        if not (lines := [line for piece in pieces for line in piece.polylines]):
            return None
        cracks, width = [Defect(kind, members, pixel, lines)], self._settings.width
        widths = measure_widths(
            cloud, cracks, self.views, self.album.grey, width, self.frame.metres
        )
        return build_register(cloud, cracks, widths, [], self.views, self.frame)[0]

    def drawn(self, shape: shapely.Geometry, view: View, kind: str) -> Entry | None:
        """None if the surface has next to nothing under it."""
        code = CLASSES.index(kind) if kind in CLASSES else SPALLING
        labels = np.zeros(view.lens.size[::-1], np.uint8)
        if code == CRACK:
            grey = self.album.grey(view.name)
            within = shapely.clip_by_rect(shape, -1, -1, *np.add(view.lens.size, 1))
            for line in shapely.get_parts(shapely.segmentize(within, MAX_SIDE_PX)):
                if line.length:
                    path = _along_the_crack(grey, shapely.get_coordinates(line))
                    cv2.polylines(labels, [path.astype(np.int32)], False, code, PEN_PX)
        elif rings := list(shapely.get_rings(shapely.get_parts(shape))):
            cv2.fillPoly(labels, [np.array(ring.coords, np.int32) for ring in rings], code)
        marks = Probabilities.from_labels(labels)
        added = marked_points(self._surface, self._caster, self.views, view, marks, code)
        if len(added.points) < MIN_POINTS:
            return None
        added, before = added.only(_one_face(added)), self.cloud
        self.cloud = before.joined(added)
        entry = self.as_kind(len(before.points) + np.arange(len(added.points)), kind)
        self.cloud = self.cloud if entry else before
        return entry and replace(entry, confidence=None)
