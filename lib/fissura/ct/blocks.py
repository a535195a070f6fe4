"""A volume in blocks, each read once with its halo and shared among the threads in tiles."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from fissura.parallel import mapped

Box = tuple[slice, ...]
Shape = tuple[int, ...]
Result = TypeVar("Result")
BLOCK = 256
TILE = (64, 64, 256)  # long rows vectorise well, and the whole stays near the processor's cache


class Volume(Protocol):
    """An array (z, y, x), in memory or in a chunked store."""

    @property
    def shape(self) -> Shape: ...
    def __getitem__(self, box: Any, /) -> Any: ...


def whole(shape: Shape) -> Box:
    return tuple(slice(0, n) for n in shape)


def boxes(within: Box, size: Shape) -> list[Box]:
    spans = (
        [slice(start, min(start + step, axis.stop)) for start in range(axis.start, axis.stop, step)]
        for axis, step in zip(within, size, strict=True)
    )
    return list(product(*spans))


def grown(box: Box, halo: int) -> Box:
    return tuple(slice(axis.start - halo, axis.stop + halo) for axis in box)


def relative(box: Box, outer: Box) -> Box:
    return tuple(
        slice(a.start - o.start, a.stop - o.start) for a, o in zip(box, outer, strict=True)
    )


def trimmed(array: NDArray, margin: int) -> NDArray:
    """Without `margin` voxels on each side."""
    return array[tuple(slice(margin, n - margin) for n in array.shape)]


def read(volume: Volume, box: Box) -> NDArray:
    """Past its faces the volume is mirrored, so that a plain face looks like no edge."""
    inside, padding = [], []
    for axis, n in zip(box, volume.shape, strict=True):
        before, after = max(-axis.start, 0), max(axis.stop - n, 0)
        # The mirror may show more than the box holds.
        start, stop = max(min(axis.start, n - after), 0), min(max(axis.stop, before), n)
        inside.append(slice(start, stop))
        padding.append((before, after))
    held = tuple(slice(i.start - b, i.stop + a) for i, (b, a) in zip(inside, padding, strict=True))
    return np.pad(volume[tuple(inside)], padding, "symmetric")[relative(box, held)]


def sweep(
    volume: Volume,
    work: Callable[[NDArray, Box], Result],
    halo: int,
    block: int = BLOCK,
    tile: Shape = TILE,
    within: Box | None = None,
) -> Iterator[tuple[Box, Result]]:
    """`work` gets each tile with its halo, and the tile's place."""

    def tiles() -> Iterator[tuple[NDArray, Box]]:
        for outer in blocks:
            held = read(volume, grown(outer, halo))
            for box in boxes(outer, tile):
                yield held[relative(grown(box, halo), grown(outer, halo))], box

    blocks = boxes(within or whole(volume.shape), (block,) * 3)
    count = sum(len(boxes(outer, tile)) for outer in blocks)
    return mapped(lambda t: (t[1], work(np.ascontiguousarray(t[0]), t[1])), tiles(), "Tiles", count)


def flat_places(chosen: NDArray, halo: int) -> NDArray:
    """The chosen voxels of a tile, as indices into the flattened tile with its halo."""
    return np.flatnonzero(np.pad(chosen, halo))
