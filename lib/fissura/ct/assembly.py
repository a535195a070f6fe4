"""The jobs' parts, as one mask."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.formats.chunks import Layers
from fissura.formats.volumes import VoxelSize, write_volume


def assemble(mask: Layers, path: Path, voxel_mm: VoxelSize | None) -> list[NDArray]:
    """Writes the mask. Returns, for each axis, the number of crack voxels in each slice."""
    counts = [np.zeros(n, np.int64) for n in mask.shape]

    def counted() -> Iterator[NDArray]:
        for z, plane in enumerate(mask.planes()):
            counts[2] += plane.sum(0, np.uint16)
            counts[1] += (rows := plane.sum(1, np.uint16))
            counts[0][z] = rows.sum()
            yield plane * np.uint8(255)

    write_volume(path, counted(), mask.shape, voxel_mm)
    return counts
