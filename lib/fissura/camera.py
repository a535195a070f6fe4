"""An oriented photo.

As in COLMAP, a camera looks along +z with x to the right and y down, and the centre of the first
pixel is (0.5, 0.5).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pycolmap


def unit(vectors: NDArray) -> NDArray:
    length = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.maximum(length, np.finfo(length.dtype).tiny)


def pixel_grid(columns: NDArray, rows: NDArray) -> NDArray:
    """All (x, y) pairs, as (rows, columns, 2)."""
    return np.stack(np.meshgrid(columns, rows), axis=-1)


@dataclass(frozen=True)
class Lens:
    """Any of COLMAP's lens models, with a skew: pixels of x for each focal length of y."""

    model: str
    width: int
    height: int
    params: tuple[float, ...]
    skew: float = 0.0

    @classmethod
    def of(cls, camera: "pycolmap.Camera") -> "Lens":
        return cls(camera.model_name, camera.width, camera.height, tuple(camera.params.tolist()))

    @cached_property
    def camera(self) -> "pycolmap.Camera":
        import pycolmap

        return pycolmap.Camera(
            model=self.model, width=self.width, height=self.height, params=self.params
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def focal_px(self) -> float:
        return float(self.camera.mean_focal_length())

    @cached_property
    def field(self) -> NDArray:
        """Rays (n, 3) spread over the whole photo, out to its corners."""
        grid = pixel_grid(np.linspace(0, self.width, 33), np.linspace(0, self.height, 33))
        rays = self.rays(grid).reshape(-1, 3)
        return rays[np.isfinite(rays).all(1)]

    def _sheared(self, pixels: NDArray, sign: int) -> NDArray:
        if not self.skew:
            return pixels
        down = (pixels[:, 1:] - self.camera.principal_point_y) / self.camera.focal_length_y
        return pixels + down * [sign * self.skew, 0]

    def rays(self, pixels: NDArray) -> NDArray:
        """Unit directions (..., 3) in the camera's frame, for pixels (..., 2)."""
        rays = self.camera.cam_ray_from_img(self._sheared(np.reshape(pixels, (-1, 2)), -1))
        return np.reshape(rays, (*pixels.shape[:-1], 3))

    def project(self, directions: NDArray) -> NDArray:
        """Pixels (..., 2) of directions in the camera's frame; NaN well outside the field.

        A distortion polynomial folds back there, and would put what lies beside the camera into
        the photo.
        """
        flat = np.reshape(directions, (-1, 3))
        pixels = self._sheared(np.reshape(self.camera.img_from_cam(flat), (-1, 2)), 1)
        widest = np.arccos(self.field[:, 2].min())
        pixels[unit(flat)[:, 2] < np.cos(1.03 * widest)] = np.nan
        return pixels.reshape(*directions.shape[:-1], 2)


@dataclass(frozen=True, eq=False)
class View:
    name: str
    lens: Lens
    rotation: NDArray  # camera from world
    centre: NDArray

    def local(self, points: NDArray) -> NDArray:
        return (points - self.centre) @ self.rotation.T

    def project(self, points: NDArray) -> NDArray:
        return self.lens.project(self.local(points))

    def rays(self, pixels: NDArray) -> NDArray:
        """Unit directions in the world."""
        return self.lens.rays(pixels) @ self.rotation

    def may_show(self, centres: NDArray, radii: NDArray | float) -> NDArray:
        """Whether each ball reaches into the cone round the photo's field."""
        local = self.local(centres)
        distance = np.maximum(np.linalg.norm(local, axis=-1), 1e-300)
        angle = np.arccos(np.clip(local[..., 2] / distance, -1, 1))
        own = np.where(radii < distance, np.arcsin(np.minimum(radii / distance, 1)), np.pi)
        return angle - own < 1.03 * np.arccos(self.lens.field[:, 2].min())


def own_order(views: list[View], landmark: NDArray) -> list[int]:
    """An order that neither the photos' names nor the frame decide."""
    return np.lexsort(np.array([view.local(landmark) for view in views]).T).tolist()
