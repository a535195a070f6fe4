"""Users' files, brought into the chunked store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import Volume
from fissura.ct.grey import grey_scale
from fissura.errors import InputError
from fissura.formats.chunks import create_chunks, fill, open_chunks
from fissura.formats.volumes import VoxelSize, open_volume
from fissura.parallel import mapped
from fissura.scan_config import ScanModel


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    voxel_mm: VoxelSize | None
    constant: bool


def import_volume(path: Path, store: Path) -> Header:
    with open_volume(path) as volume:
        scale, depth = grey_scale(volume.plane, volume.shape), volume.shape[0]
        planes = mapped(lambda z: scale.apply(volume.plane(z)), range(depth), "Slices")
        fill(create_chunks(store, volume.shape, mask=False), planes)
        return Header(volume.shape, volume.voxel_mm, scale.spread == np.inf)


def import_truth(path: Path, store: Path) -> None:
    def cracks(z: int) -> NDArray:
        plane = volume.plane(z) != 0
        marked[z] = plane.mean()
        return plane

    with open_volume(path) as volume:
        marked = np.zeros(volume.shape[0])
        planes = mapped(cracks, range(volume.shape[0]), "Slices")
        fill(create_chunks(store, volume.shape, mask=True), planes)
    if np.mean(marked) > 0.5:
        raise InputError(
            f"{path} marks {np.mean(marked):.0%} of the volume as crack. "
            "Give a mask in which 0 is no crack; this one may be inverted."
        )


@contextmanager
def imported_sources(
    model: ScanModel, work: Path
) -> Iterator[tuple[list[tuple[Volume, Volume]], list[Volume]]]:
    """A model's labelled and uncracked scans, in stores that last while it draws its patches."""
    work.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=work) as folder:
        stores = (Path(folder, str(number)) for number in count())

        def stored(bring: Callable[[Path, Path], object], path: Path) -> Volume:
            bring(path, store := next(stores))
            return open_chunks(store)

        yield (
            [
                (stored(import_volume, p.volume), stored(import_truth, p.truth))
                for p in model.labelled
            ],
            [stored(import_volume, path) for path in model.uncracked],
        )
