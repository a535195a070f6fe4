"""A defect's shape in a photo, and whether two such shapes are one defect."""

import numpy as np
import shapely
from numpy.typing import NDArray

from fissura.camera import View
from fissura.classes import CLASSES, CRACK
from fissura.decision import Anchor
from fissura.formats.review import DIGEST_DIGITS
from fissura.outlines import enclosed, solid
from fissura.polylines import runs
from fissura.register import Entry

# Between one defect's lines under two models or two orientations.
SLACK_PX, SLACK_SHARE = 6, 0.0015
MAX_VERTICES = 120


def in_photo(view: View, pixels: NDArray, margin: float = 0) -> NDArray:
    return np.asarray(((pixels >= margin) & (pixels + margin <= view.lens.size)).all(-1))


def shape_in(entry: Entry, view: View) -> tuple[shapely.Geometry, float]:
    """Lines for a crack and polygons for an area; and the share of its vertices that show."""
    lines = [view.project(line) for line in entry.polylines]
    shown = [in_photo(view, p) & f for p, f in zip(lines, entry.facing(view.centre), strict=True)]
    share = float(np.concatenate(shown).mean())
    if entry.kind == CLASSES[CRACK]:
        pieces = [
            line[run] for line, flags in zip(lines, shown, strict=True) for run in runs(flags)
        ]
        return shapely.MultiLineString([piece for piece in pieces if len(piece) > 1]), share
    return solid(shapely.clip_by_rect(enclosed(lines), 0, 0, *view.lens.size)), share


def simplified(shape: shapely.Geometry, tolerance: float, most: int) -> shapely.Geometry:
    """With about `most` vertices at the most, unless that would move it by many tolerances."""
    for factor in (1, 2, 4):
        if shapely.get_num_coordinates(simple := shape.simplify(factor * tolerance)) <= most:
            break
    return simple


def anchor_of(entry: Entry, view: View, digest: str) -> Anchor:
    shape, share = shape_in(entry, view)
    if shape.is_empty:  # so that a decision on it can be stored, and is listed
        shape = shapely.box(0, 0, 1, 1)
        shape = shapely.LineString(shape.exterior) if entry.kind == CLASSES[CRACK] else shape
    wkt = shapely.to_wkt(simplified(shape, 1, MAX_VERTICES), 1).replace(", ", ",")
    return Anchor(view.name, digest[:DIGEST_DIGITS], round(share, 2), wkt)


def slack_px(view: View) -> float:
    return max(SLACK_PX, SLACK_SHARE * max(view.lens.size))


def agreement(
    anchored: shapely.Geometry, share: float, entry: Entry, view: View
) -> tuple[float, float]:
    """Two shares: of the anchored shape on the defect, and the reverse.

    What the defect has gained outside the photo counts against it.
    """
    shape, own_share = shape_in(entry, view)
    if shape.is_empty or anchored.is_empty:
        return 0, 0

    def covered(one: shapely.Geometry, other: shapely.Geometry) -> float:
        common = one & other.buffer(slack_px(view), quad_segs=2)
        return common.area / one.area if one.area else common.length / one.length

    return covered(anchored, shape), covered(shape, anchored) * min(own_share / share, 1)
