"""Each change on the photos before and after."""

from dataclasses import replace

import cv2
import numpy as np

from fissura.camera import pixel_grid, unit
from fissura.change.comparison import Compared
from fissura.change.findings import GONE, GROWN, NEW, Change
from fissura.change.pair import Pair
from fissura.formats.finished import Listed, Record
from fissura.formats.images import read_photo
from fissura.parallel import mapped
from fissura.report.closeups import Crop
from fissura.report.drawing import Pen, Picture, Stroke, path_of
from fissura.report.inspection import History

PICTURE_BYTES, MAX_PICTURED = 3e6, 200
EARLIER, GROWTH = Pen("as listed before", "#ffffff", True), Pen("growth", "#ff1fa5")
GRID = 17


def _pictures(
    pair: Pair, change: Change, now: Listed | None, before: list[Listed], most_bytes: float
) -> tuple[Picture, Picture] | None:
    """The earlier photo is warped to the later one's view, through the plane of the defect."""
    lines = change.growth or [
        line for each in ([now] if now else before) for line in each.polylines
    ]
    points = np.concatenate(lines)
    own, other, _ = pair.sights(points[:: len(points) // 200 + 1], 0)
    if not (both := (own.photo >= 0) & (other.photo >= 0)).any():
        return None
    later, earlier = (
        max(np.unique(at.photo[both]).tolist(), key=lambda n: epoch.shows(n, places).sum())
        for epoch, at, places in ((pair.own, own, points), (pair.other, other, pair.there(points)))
    )
    view, old_view = pair.own.views[later], pair.other.views[earlier]
    turn = next(photo.orientation for photo in pair.own.album.photos if photo.name == view.name)
    crop = Crop.round(points, view, turn)
    shown = both & (own.photo == later)
    middle, normal = own.foot[shown].mean(0), unit(own.normal[shown].mean(0))
    knots = pixel_grid(*(np.linspace(0, side, GRID) for side in crop.size)) + crop.corner
    spatial = np.nan_to_num(crop.on_plane(knots, middle, normal), posinf=0, neginf=0)
    source = old_view.project(pair.there(spatial.reshape(-1, 3)))
    known = np.isfinite(source).all(1)
    if known.sum() < GRID:
        return None
    warp = cv2.findHomography(
        source[known] - 0.5, (knots - crop.corner).reshape(-1, 2)[known] - 0.5
    )[0]
    if warp is None:
        return None
    old_photo = read_photo(pair.other.album.folder / old_view.name)
    pixels = cv2.warpPerspective(old_photo, warp, crop.size.tolist(), borderValue=(246,) * 3)
    old_lines = [Stroke(EARLIER, path_of(map(crop.drawn, each.polylines))) for each in before]
    grown = [Stroke(GROWTH, path_of(map(crop.drawn, change.growth)))]
    after = crop.picture(crop.cut(read_photo(pair.own.album.folder / view.name)), most_bytes)
    bar = crop.bar(middle, normal, pair.own.metres)
    return replace(crop.picture(pixels, most_bytes), strokes=old_lines, bar=bar), replace(
        after, strokes=old_lines + grown, bar=bar
    )


def history_of(compared: Compared, earlier: Record) -> History:
    pair, fit = compared.pair, compared.alignment
    now, before = ({each.id: each for each in side} for side in (pair.own.defects, pair.others))
    pictured = [n for n, c in enumerate(compared.changes) if c.status in (NEW, GROWN, GONE)][
        :MAX_PICTURED
    ]

    def pictures(number: int) -> tuple[Picture, Picture] | None:
        change = compared.changes[number]
        earlier = [before[each] for each in change.previous_ids]
        return _pictures(
            pair, change, now.get(change.id or 0), earlier, PICTURE_BYTES / 2 / len(pictured)
        )

    found = zip(pictured, mapped(pictures, pictured, "Drawing changes"), strict=True)
    metres = pair.own.metres, pair.other.metres
    gap = fit.similarity.scale * metres[0] / metres[1] - 1 if metres[0] and metres[1] else None
    return History(
        earlier,
        fit.method,
        fit.error,
        pair.own.pixel,
        gap,
        compared.changes,
        {n: p for n, p in found if p},
    )
