"""Users' volumes, read a slice at a time: a multi-page TIFF or a folder of slices."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tifffile import TiffFile, imread, imwrite

from fissura.errors import InputError
from fissura.formats.images import opened
from fissura.formats.slices import find_slices

MAX_SIDE, MAX_SLICES = 8192, 65_536  # twice the largest detectors, and their stacked scans
MM_PER_UNIT = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "\\u00b5m": 1e-3, "micron": 1e-3, "mm": 1}
MM_PER_UNIT |= {"microns": 1e-3, "cm": 10, "m": 1000}
VoxelSize = tuple[float, float, float]


@dataclass(frozen=True)
class VolumeFile:
    path: Path
    shape: tuple[int, ...]
    voxel_mm: VoxelSize | None  # z, y, x
    stored: Callable[[int], NDArray]
    name_of: Callable[[int], str]

    def plane(self, index: int) -> NDArray:
        name = self.name_of(index)
        with _decoding(name):
            plane = _grey(self.stored(index), name)
        if plane.shape != self.shape[1:]:
            raise InputError(
                f"{name} is {plane.shape[1]} x {plane.shape[0]} pixels, but the first slice is "
                f"{self.shape[2]} x {self.shape[1]}. Export all slices at one size."
            )
        if plane.dtype.kind == "f" and not np.isfinite(plane).all():
            raise InputError(
                f"{name} holds NaN or infinite values. Replace them with the grey value of air."
            )
        return plane

    def whole(self) -> NDArray:
        return np.stack([self.plane(index) for index in range(self.shape[0])])


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, IndexError, KeyError, RuntimeError, struct.error) as error:
        raise InputError(
            f"{name} cannot be read ({error}). "
            "Give a whole multi-page TIFF, or a folder of TIFF, PNG or BMP slices."
        ) from None


def _grey(pixels: NDArray, name: object) -> NDArray:
    if pixels.ndim == 3 and pixels.shape[2] <= 4:
        colours = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1]
        if (colours == colours[..., :1]).all():
            pixels = pixels[..., 0]
    if pixels.ndim != 2 or pixels.dtype.kind == "c":
        raise InputError(f"{name} is not one grey image. Export one channel, a slice to a page.")
    return pixels


def _read_slice(path: Path) -> NDArray:
    if path.suffix.lower().startswith(".tif"):
        return imread(path)
    with opened(path) as image:
        if image.mode != "P":
            return np.array(image)
        colours = np.array(image.convert("RGB"))
        # A palette of greys is the picture; any other only colours the stored values.
        return colours if (colours == colours[..., :1]).all() else np.array(image)


def _folder(path: Path) -> VolumeFile:
    files = find_slices(path)
    shape = (len(files), *_grey(_read_slice(files[0]), files[0]).shape)
    size = None
    if files[0].suffix.lower().startswith(".tif"):
        with TiffFile(files[0]) as tiff:
            size = _voxel_size(tiff)
    return VolumeFile(path, shape, size, lambda i: _read_slice(files[i]), lambda i: str(files[i]))


def _voxel_size(tiff: TiffFile) -> VoxelSize | None:
    """As ImageJ stores it. A plain TIFF's dots per inch say nothing about the specimen."""
    header = tiff.imagej_metadata or {}
    units = [str(header.get(key, header.get("unit"))).lower() for key in ("zunit", "yunit", "unit")]
    x, y = tiff.pages.first.resolution
    if not (set(units) <= set(MM_PER_UNIT) and header.get("spacing") and x and y):
        return None
    z, y, x = np.array([abs(header["spacing"]), 1 / y, 1 / x]) * [MM_PER_UNIT[u] for u in units]
    return float(z), float(y), float(x)


def _is_cut_off(tiff: TiffFile) -> bool:
    """The last page must name no next one; tifffile would return the pages that it finds."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize)


def _tiff(path: Path, tiff: TiffFile) -> VolumeFile:
    tiff.filehandle.set_lock(True)
    series = tiff.series[0]
    beyond_plane = [
        n for n, axis in zip(series.shape, series.axes, strict=True) if axis not in "YXS"
    ]
    if sum(n > 1 for n in beyond_plane) > 1:
        raise InputError(f"{path} has several channels or times. Export one, as a plain stack.")
    pages = [page for each in tiff.series for page in each.pages if page is not None]
    pages.sort(key=lambda page: page.offset if page.is_virtual else page.index)
    stored: Callable[[int], NDArray] = lambda i: pages[i].asarray(maxworkers=1)  # noqa: E731
    depth = len(pages)
    if series.is_truncated:  # as ImageJ saves over 4 GB: one page, followed by the others' bytes
        depth, kind = math.prod(beyond_plane), series.dtype.newbyteorder(tiff.byteorder)
        first, start = series.keyframe, series.keyframe.dataoffsets[0]
        stored = lambda i: np.fromfile(  # noqa: E731
            path, kind, first.size, offset=start + i * first.nbytes
        ).reshape(first.shape)
    if _is_cut_off(tiff) or depth < (tiff.imagej_metadata or {}).get("images", 0):
        raise InputError(f"{path} ends before its last slice. Copy or export it again.")
    shape = (depth, series.keyframe.imagelength, series.keyframe.imagewidth)
    return VolumeFile(path, shape, _voxel_size(tiff), stored, lambda i: f"{path}, slice {i + 1},")


def _checked(volume: VolumeFile) -> VolumeFile:
    if min(volume.shape) < 2:
        raise InputError(
            f"{volume.path} is a single slice. Give a multi-page TIFF, or the folder of all slices."
        )
    if volume.shape[0] > MAX_SLICES or max(volume.shape[1:]) > MAX_SIDE:
        raise InputError(
            f"{volume.path} is over {MAX_SIDE} pixels wide or {MAX_SLICES} slices deep. Crop it."
        )
    return volume


@contextmanager
def open_volume(path: Path) -> Iterator[VolumeFile]:
    """Reads only the header, or a folder's first slice."""
    if path.is_dir():
        with _decoding(path):
            volume = _folder(path)
        yield _checked(volume)
        return
    with _decoding(path):
        tiff = TiffFile(path)
    with tiff:
        with _decoding(path):
            volume = _tiff(path, tiff)
        yield _checked(volume)


def volume_shape(path: Path) -> tuple[int, ...]:
    with open_volume(path) as volume:
        return volume.shape


def write_volume(
    path: Path, planes: Iterable[NDArray], shape: tuple[int, ...], voxel_mm: VoxelSize | None
) -> None:
    """An 8-bit compressed stack that ImageJ opens with its voxel size."""
    z, y, x = voxel_mm or (1, 1, 1)
    header = {"axes": "ZYX", **({"spacing": z, "unit": "mm"} if voxel_mm else {})}
    imwrite(
        path,
        iter(planes),
        shape=shape,
        dtype=np.uint8,
        imagej=True,
        resolution=(1 / x, 1 / y),
        metadata=header,
        compression="zlib",
        compressionargs={"level": 1},
    )
