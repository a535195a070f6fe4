"""The photos of the report's page: a close-up of each defect, and whole ones to draw on."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from fissura.camera import View
from fissura.formats.images import read_photo
from fissura.formats.review import DIGEST, DIGEST_DIGITS
from fissura.parallel import mapped
from fissura.register import Entry
from fissura.report.closeups import BYTES_PER_PX, closeup
from fissura.report.drawing import Picture, jpeg_of, path_of, turning, upright
from fissura.report.inspection import Inspection
from fissura.report.page import embedded
from fissura.survey.anchors import in_photo

# Of the whole page, before they become text, which takes a third more.
CLOSEUP_BYTES, PHOTO_BYTES = 13e6, 5e6
MAX_PHOTO_PX, OUTLINED_VERTICES = 1600, 150_000
MAX_COARSENESS = 2.5  # a defect that a photo would show so much coarser lies behind something


@dataclass(frozen=True)
class Photos:
    closeups: dict[int, Picture]
    whole: list[dict[str, object]]  # as the page's script takes them


def _outlines(view: View, entries: list[Entry], stride: int) -> str:
    lines = []
    for entry in entries:
        for line, facing in zip(entry.polylines, entry.facing(view.centre), strict=True):
            rows = np.r_[: len(line) - 1 : stride, -1]
            pixels = view.project(line[rows])
            lines.append(np.where((facing[rows] & in_photo(view, pixels))[:, None], pixels, np.nan))
    return path_of(lines)


def photos_of(inspection: Inspection) -> Photos:
    """Each photo is decoded once."""
    entries, album, own = inspection.entries, inspection.record.album, defaultdict(list)
    for entry in entries:
        own[entry.best_photo].append(entry)
    described = {photo.name: photo for photo in album.photos}
    vertices = [np.concatenate(entry.polylines) for entry in entries]
    middles = np.reshape([v.mean(0) for v in vertices], (-1, 3))
    radii = np.array([np.linalg.norm(v - v.mean(0), axis=1).max() for v in vertices])
    reaches = radii + MAX_COARSENESS * np.array([e.pixel for e in entries]) * max(
        v.lens.focal_px for v in inspection.views
    )
    stride = max(
        sum(len(v) * e.views for v, e in zip(vertices, entries, strict=True)) // OUTLINED_VERTICES,
        1,
    )
    photo_bytes = PHOTO_BYTES / len(inspection.views)

    def of_photo(view: View) -> tuple[dict[int, Picture], dict[str, object]]:
        path, turn, stored = (
            album.folder / view.name,
            described[view.name].orientation,
            view.lens.size,
        )
        zoom = min(
            MAX_PHOTO_PX / max(stored), np.sqrt(photo_bytes / BYTES_PER_PX / np.prod(stored)), 1
        )
        # A JPEG decodes straight to a half, a quarter or an eighth.
        zoom = 2.0 ** np.floor(np.log2(zoom) + 0.3)
        size = int(np.ceil(zoom * stored[0])), int(np.ceil(zoom * stored[1]))
        photo = read_photo(path, size=None if view.name in own else size)
        closeups = {
            e.id: closeup(photo, view, turn, e, inspection.metres, CLOSEUP_BYTES / len(entries))
            for e in own.get(view.name, [])
        }
        small = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        near = view.may_show(middles, radii) & (
            np.linalg.norm(middles - view.centre, axis=1) < reaches
        )
        matrix = turning(turn, stored)
        return closeups, {
            "name": view.name,
            "digest": DIGEST + described[view.name].digest[:DIGEST_DIGITS],
            "size": (np.abs(matrix[:, :2]) @ stored).tolist(),
            "turn": matrix.T.ravel().tolist(),
            "source": embedded(jpeg_of(upright(small, turn), photo_bytes), "image/jpeg"),
            "outlines": _outlines(
                view, [entries[n] for n in np.flatnonzero(near) if entries[n].counts], stride
            ),
        }

    found = list(mapped(of_photo, inspection.views, "Drawing defects"))
    return Photos(
        {n: c for each, _ in found for n, c in each.items()}, [whole for _, whole in found]
    )
