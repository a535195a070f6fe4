"""Slices of a scan, with a mask to lay over them."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fissura.ct.blocks import Volume, whole
from fissura.report.page import embedded

MAX_SIDE_PX = 1200
MARKED, FALSE, MISSED = "#e6194b", "#ffd400", "#00b8d9"


def telling_slices(counts: list[list[NDArray]]) -> list[int]:
    """Per axis, the slice with half of the marked voxels on each side, or else the middle one."""
    totals = (np.sum(axis, axis=0).cumsum() for axis in zip(*counts, strict=True))
    return [int(np.searchsorted(t, t[-1] / 2)) if t[-1] else len(t) // 2 for t in totals]


def cut(volume: Volume, axis: int, index: int) -> NDArray:
    box = list(whole(volume.shape))
    box[axis] = slice(index, index + 1)
    return volume[tuple(box)].squeeze(axis)


def _shrunk(plane: NDArray) -> Image.Image:
    return Image.fromarray(plane).reduce(-(-max(plane.shape) // MAX_SIDE_PX))


def _encoded(image: Image.Image, kind: str, **options: int) -> str:
    image.save(data := BytesIO(), kind, **options)
    return embedded(data.getvalue(), f"image/{kind}")


def grey_picture(plane: NDArray) -> str:
    return _encoded(_shrunk(plane), "jpeg", quality=88)


def overlay(mask: NDArray, truth: NDArray | None) -> str:
    """A hairline survives the shrinking: a pixel is marked if any of its voxels is."""
    found, true = (
        np.array(_shrunk((plane != 0).astype(np.float32))) > 0
        for plane in (mask, mask if truth is None else truth)
    )
    image = Image.fromarray((found + 2 * true).astype(np.uint8))
    image.putpalette(bytes.fromhex(f"000000{FALSE}{MISSED}{MARKED}".replace("#", "")))
    return _encoded(image, "png", transparency=0)
