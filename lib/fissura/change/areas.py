"""Whether an area is new or larger.

Outlines move with the light and the model, so the photos must also differ where one has grown.
"""

import numpy as np
import shapely
from numpy.typing import NDArray

from fissura.camera import View, unit
from fissura.change.findings import (
    GROWN,
    MAX_UNSEEN_SHARE,
    NEW,
    NOT_OBSERVED,
    PARTLY,
    UNCHANGED,
    Change,
    Difference,
)
from fissura.change.likeness import likeness
from fissura.change.pair import Pair
from fissura.formats.finished import Listed
from fissura.outlines import enclosed
from fissura.polylines import runs

SAME_SHARE = 0.3  # of the smaller outline, that lies in the other
SLACK_PX, OFF_FACE_PX = 3, 40
SIGMAS, OUTLINE_PX, AREA_SHARE = 2.5, 0.5, 0.02  # the deviations of a difference


def _ball(defect: Listed) -> tuple[NDArray, float]:
    vertices = np.concatenate(defect.polylines)
    return vertices.mean(0), float(np.linalg.norm(vertices - vertices.mean(0), axis=1).max())


def _shape(defects: list[Listed], view: View) -> shapely.Geometry:
    return shapely.union_all([enclosed(list(map(view.project, d.polylines))) for d in defects])


class AreaJudge:
    def __init__(self, pair: Pair, kind: str) -> None:
        self._pair = pair
        self._own, self._others = (
            [d for d in side if d.kind == kind] for side in (pair.own.defects, pair.others)
        )
        self._balls = {id(each): _ball(each) for each in (*self._own, *self._others)}

    def _overlapping(self, area: Listed, among: list[Listed], view: View) -> list[Listed]:
        (middle, radius), found = self._balls[id(area)], []
        shape = _shape([area], view)
        for other in among:
            there, reach = self._balls[id(other)]
            if np.linalg.norm(there - middle) < radius + reach:
                # The back of a thin member lies as near, but square to the line of sight.
                vertices = np.concatenate(area.polylines)
                ways = (
                    np.concatenate(other.polylines)[:, None] - vertices[:: len(vertices) // 100 + 1]
                )
                depth = np.abs(ways @ unit(middle - view.centre)).min()
                own = _shape([other], view)
                common = (own & shape).area > SAME_SHARE * min(own.area, shape.area)
                found += [other] * bool(common and depth < OFF_FACE_PX * self._pair.own.pixel)
        return found

    def __call__(self, area: Listed) -> Change:
        pair = self._pair
        view = pair.own.views[pair.own.numbers[area.photo]]
        before = self._overlapping(area, self._others, view)
        shape, vertices = _shape([area], view), np.concatenate(area.polylines)
        if not before:
            status = (
                likeness(pair, area.kind, vertices, view, shape, shape)
                if shape.area
                else NOT_OBSERVED
            )
            gain = Difference(area.area, 0) if status == NEW and area.area else None
            return Change(
                area.id, (), area.kind, status, area=gain, growth=area.polylines * (status == NEW)
            )
        # An area that has split is weighed with its other pieces.
        pieces = {area.id: area} | {
            a.id: a for b in before for a in self._overlapping(b, self._own, view)
        }
        now, then = _shape(list(pieces.values()), view), _shape(before, view)
        sizes = [[each.area for each in side] for side in (pieces.values(), before)]
        measured = None not in (*sizes[0], *sizes[1])
        new, old = (
            (sum(filter(None, side)) for side in sizes) if measured else (now.area, then.area)
        )
        own_pixel = np.linalg.norm(vertices.mean(0) - view.centre) / view.lens.focal_px
        blur = OUTLINE_PX * pair.pixel_at(vertices) / own_pixel * then.length / then.area
        gain = Difference(new - old, float(SIGMAS * old * np.hypot(blur, AREA_SHARE)))
        status, remarks = UNCHANGED, ["smaller than before"] * (gain.value < -gain.limit)
        if gain.grown:
            found = likeness(pair, area.kind, vertices, view, shape - then, now | then)
            status = GROWN if found == NEW else found
            remarks = ["its outline is larger, but the photos look alike there"] * (
                found == UNCHANGED
            )
        if status == UNCHANGED and pair.unseen_share(before) > MAX_UNSEEN_SHARE:
            status, remarks = NOT_OBSERVED, [PARTLY]
        outside = (
            ~shapely.contains_xy(then.buffer(SLACK_PX), np.nan_to_num(view.project(r)))
            for r in area.polylines
        )
        growth = [
            ring[run]
            for ring, flags in zip(area.polylines, outside, strict=True)
            for run in runs(flags)
        ]
        shown = gain if measured and status != NOT_OBSERVED else None
        ids = tuple(each.id for each in before)
        return Change(
            area.id, ids, area.kind, status, remarks, area=shown, growth=growth * (status == GROWN)
        )
