"""Each defect on its best photo, the right way up and with a scale bar."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.camera import View, unit
from fissura.register import Entry
from fissura.report.drawing import (
    Picture,
    Stroke,
    jpeg_of,
    path_of,
    scale_bar,
    stretches,
    turning,
    upright,
)

ASPECT = np.array([4, 3]) / 4
MIN_CROP_PX, DETAIL_PX = 320, 240
WIDTH = 800  # of a picture's own coordinates
MAX_WIDTH_PX, BYTES_PER_PX = 1100, 0.16


@dataclass(frozen=True, eq=False)
class Crop:
    """A part of a photo, and the picture that shows it upright."""

    view: View
    orientation: int
    corner: NDArray
    size: NDArray

    @classmethod
    def round(
        cls, points: NDArray, view: View, orientation: int, least_px: float = MIN_CROP_PX
    ) -> "Crop":
        pixels, whole = view.project(points), np.array(view.lens.size)
        pixels = np.clip(pixels[np.isfinite(pixels).all(1)], 0, whole)
        low, high = (pixels.min(0), pixels.max(0)) if len(pixels) else (np.zeros(2), whole)
        aspect = np.abs(turning(orientation, whole)[:, :2]) @ ASPECT
        size = np.minimum(
            max(1.25 * ((high - low) / aspect).max(), least_px) * aspect, whole
        ).astype(int)
        return cls(
            view, orientation, np.clip((low + high - size) / 2, 0, whole - size).astype(int), size
        )

    @property
    def _matrix(self) -> NDArray:
        matrix = turning(self.orientation, self.size)
        return matrix * WIDTH / (np.abs(matrix[:, :2]) @ self.size / ASPECT).max()

    def drawn(self, points: NDArray) -> NDArray:
        return (self.view.project(points) - self.corner) @ self._matrix[:, :2].T + self._matrix[
            :, 2
        ]

    def on_plane(self, pixels: NDArray, point: NDArray, normal: NDArray) -> NDArray:
        """Where some of the photo's own pixels meet a plane."""
        rays = self.view.rays(pixels)
        with np.errstate(divide="ignore"):
            return (
                self.view.centre
                + rays * ((point - self.view.centre) @ normal / (rays @ normal))[..., None]
            )

    def bar(
        self, point: NDArray, normal: NDArray, metres: float | None
    ) -> tuple[float, str] | None:
        """True for a level line through the `point`. Elsewhere, slant changes the scale."""
        at = self.view.project(point)
        if not metres or not np.isfinite(at).all():
            return None
        ends = self.on_plane(
            np.array([at, at + np.linalg.inv(self._matrix[:, :2])[:, 0]]), point, normal
        )
        return scale_bar(WIDTH, 1000 * metres * float(np.linalg.norm(ends[1] - ends[0])))

    def cut(self, photo: NDArray) -> NDArray:
        (x, y), (width, height) = self.corner, self.size
        return photo[y : y + height, x : x + width]

    def picture(self, pixels: NDArray, most_bytes: float) -> Picture:
        """Of the pixels that `cut` gives."""
        shown = np.abs(self._matrix[:, :2]) @ self.size
        zoom = min(
            MAX_WIDTH_PX / self.size.max(), np.sqrt(most_bytes / BYTES_PER_PX / self.size.prod())
        )
        if zoom < 1:
            pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        return Picture(
            jpeg_of(upright(pixels, self.orientation), most_bytes), *shown.round().tolist()
        )


def _normal_at(entry: Entry, point: NDArray) -> NDArray:
    """An outline's own normals lean into its hollow, from all sides."""
    gaps = np.linalg.norm(np.concatenate(entry.polylines) - point, axis=1)
    return unit(
        np.concatenate(entry.normals)[gaps <= 2 * gaps.min() + 60 * entry.pixel].mean(0, float)
    )


def closeup(
    photo: NDArray,
    view: View,
    orientation: int,
    entry: Entry,
    metres: float | None,
    most_bytes: float,
) -> Picture:
    """`metres` is the length of the results' unit."""
    crop = Crop.round(np.concatenate(entry.polylines), view, orientation)
    facing = entry.facing(view.centre)
    lines = [
        np.where(f[:, None], crop.drawn(p), np.nan)
        for p, f in zip(entry.polylines, facing, strict=True)
    ]
    strokes = [Stroke(pen, path_of([lines[number][run]])) for pen, number, run in stretches(entry)]
    bar = crop.bar(entry.position, _normal_at(entry, entry.position), metres)
    return replace(crop.picture(crop.cut(photo), most_bytes), strokes=strokes, bar=bar)


def widest_place(entry: Entry) -> tuple[NDArray, str] | None:
    """Where a crack has its greatest width, and the photo that this was read from."""
    if entry.max_width_mm is None:
        return None
    sample = min(
        entry.widths, key=lambda s: abs((s.width_mm or np.inf) - (entry.max_width_mm or 0))
    )
    return sample.position, sample.photo


def detail(
    photo: NDArray, view: View, orientation: int, entry: Entry, place: NDArray, metres: float | None
) -> Picture:
    """The photo's own pixels round a place, with nothing drawn on them."""
    crop = Crop.round(place[None], view, orientation, DETAIL_PX)
    picture = crop.picture(crop.cut(photo), np.inf)
    return replace(picture, bar=crop.bar(place, _normal_at(entry, place), metres))
