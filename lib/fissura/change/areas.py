"""Whether an area is new or larger.

Outlines move with the light and the model, so the photos must also differ where one has grown.
"""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from fissura.camera import View, unit
from fissura.change.epoch import Epoch
from fissura.change.findings import GROWN, NEW, NOT_OBSERVED, UNCHANGED, Change, Difference
from fissura.change.pair import Pair
from fissura.formats.finished import Listed
from fissura.polylines import runs
from fissura.survey.anchors import enclosed

SAME_SHARE = 0.3  # of the smaller outline, that lies in the other
SLACK_PX, SURROUNDINGS_PX, OFF_FACE_PX = 3, 40, 40
SIGMAS, OUTLINE_PX, AREA_SHARE = 2.5, 0.5, 0.02  # the deviations of a difference
SHOWS_FROM_PX = 80  # across; a smaller area needs photos about as fine as its own
MIN_SEEN_SHARE, MIN_POINTS = 0.7, 8
DIFFERS = 1.7  # times as much as the surroundings do


def _ball(defect: Listed) -> tuple[NDArray, float]:
    vertices = np.concatenate(defect.polylines)
    return vertices.mean(0), float(np.linalg.norm(vertices - vertices.mean(0), axis=1).max())


def _shape(defects: list[Listed], view: View) -> shapely.Geometry:
    return shapely.union_all([enclosed(list(map(view.project, d.polylines))) for d in defects])


def _colours(epoch: Epoch, points: NDArray, photos: NDArray) -> NDArray:
    """Logarithms, from one photo, so that its exposure is one offset. NaN outside it."""
    number = int(np.bincount(photos[photos >= 0]).argmax())
    pixels = np.nan_to_num(epoch.views[number].project(points), nan=-9) / 2 - 0.5
    photo = epoch.colours(number)
    low = np.clip(pixels.min(0) - 8, 0, np.array(photo.shape[1::-1]) - 2).astype(int)
    high = np.maximum(pixels.max(0) + 8, low + 2).astype(int)
    crop = cv2.GaussianBlur(photo[low[1] : high[1], low[0] : high[0]], (0, 0), 1)
    where = (pixels - low).T[::-1]
    channels = [map_coordinates(c, where, float, 1, cval=np.nan) for c in crop.transpose(2, 0, 1)]
    return np.log(np.transpose(channels) + 4)


def _evidence(
    pair: Pair, area: Listed, view: View, gained: shapely.Geometry, either: shapely.Geometry
) -> str:
    """NEW if the photos differ on the `gained` part, UNCHANGED if not, or else NOT_OBSERVED."""
    middle, radius = _ball(area)
    pixel = pair.pixel_at(vertices := np.concatenate(area.polylines))
    near = pair.own.index.query_ball_point(middle, radius + SURROUNDINGS_PX * pixel)
    points = pair.own.points[near][pair.own.photo[near] >= 0]
    points = points[:: len(points) // 20_000 + 1]
    pixels = np.nan_to_num(view.project(points), nan=-1e6)
    inside = shapely.contains_xy(gained, pixels)
    around = ~shapely.contains_xy(either.buffer(2 * SLACK_PX), pixels)
    around &= KDTree(vertices).query(points)[0] < SURROUNDINGS_PX * pixel
    # A part too thin to hold points of the surface still has its outline.
    rim = vertices[
        shapely.intersects_xy(gained.buffer(0.5), np.nan_to_num(view.project(vertices), nan=-1e6))
    ]
    points, count = np.r_[points[inside], rim, points[around]], inside.sum() + len(rim)
    if count < MIN_POINTS:
        return UNCHANGED
    own, other, sharp = pair.sights(points, 2 * radius / SHOWS_FROM_PX)
    if sharp[:count].mean() < MIN_SEEN_SHARE or (own.photo < 0).all():
        return NOT_OBSERVED
    if inside.sum() >= MIN_POINTS:
        sharp[inside.sum() : count] = False
    gaps = _colours(pair.own, points, own.photo) - _colours(
        pair.other, pair.there(points), other.photo
    )
    known = sharp & np.isfinite(gaps).all(1)
    changed, usual = gaps[:count][known[:count]], gaps[count:][known[count:]]
    if min(len(changed), len(usual)) < MIN_POINTS:
        return NEW  # the outlines alone decide
    # Light and shadow change a place's brightness far more than its hue.
    changed, usual = (np.c_[g.mean(1), g[:, 0] - g[:, 2]] for g in (changed, usual))
    offset = np.median(usual, axis=0)
    changed, usual = (np.median(np.abs(each - offset), axis=0) for each in (changed, usual))
    return NEW if (changed > DIFFERS * usual + 0.005).any() else UNCHANGED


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
        shape = _shape([area], view)
        if not before:
            status = _evidence(pair, area, view, shape, shape) if shape.area else NOT_OBSERVED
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
        vertices = np.concatenate(area.polylines)
        own_pixel = np.linalg.norm(vertices.mean(0) - view.centre) / view.lens.focal_px
        blur = OUTLINE_PX * pair.pixel_at(vertices) / own_pixel * then.length / then.area
        gain = Difference(new - old, float(SIGMAS * old * np.hypot(blur, AREA_SHARE)))
        status, remarks = UNCHANGED, ["smaller than before"] * (gain.value < -gain.limit)
        if gain.grown:
            found = _evidence(pair, area, view, shape - then.buffer(1), now | then)
            status = GROWN if found == NEW else found
            remarks = ["its outline is larger, but the photos look alike there"] * (
                found == UNCHANGED
            )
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
