"""The frame that results are written in."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fissura.camera import View

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937}
MAX_SCALE_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class Similarity:
    scale: float = 1.0
    rotation: NDArray = field(default_factory=lambda: np.eye(3))
    translation: NDArray = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def fit(cls, source: NDArray, target: NDArray) -> "Similarity":
        """Least squares, after Umeyama."""
        a, b = source - source.mean(0), target - target.mean(0)
        left, strengths, right = np.linalg.svd(b.T @ a)
        signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
        scale, rotation = float(strengths @ signs / (a * a).sum()), left * signs @ right
        return cls(scale, rotation, target.mean(0) - scale * rotation @ source.mean(0))

    def __call__(self, points: NDArray) -> NDArray:
        return points @ (self.scale * self.rotation).T + self.translation

    @property
    def inverse(self) -> "Similarity":
        back = self.rotation.T
        return Similarity(1 / self.scale, back, -back @ self.translation / self.scale)

    def view(self, view: View) -> View:
        return replace(view, rotation=view.rotation @ self.rotation.T, centre=self(view.centre))

    @property
    def matrix(self) -> NDArray:
        return np.vstack([np.c_[self.scale * self.rotation, self.translation], [0, 0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Residual:
    name: str
    error_mm: float
    used: bool


@dataclass(frozen=True, eq=False)
class Frame:
    transform: Similarity = field(default_factory=Similarity)  # from the cameras' own frame
    unit: str | None = None  # None: there is no scale
    source: str | None = None
    residuals: list[Residual] = field(default_factory=list)
    problem: str | None = None  # why the source gave less than it should
    up: NDArray | None = None  # in the cameras' own frame, if that is known
    sigma: float | None = None  # of the scale, as a share; None where nothing checked it
    crs: str | None = None  # as WKT
    adrift: bool = False  # the source should have set the frame, and could not

    @property
    def metres(self) -> float | None:
        """The length of one unit of the cameras' own frame."""
        return self.transform.scale * METRES_PER_UNIT[self.unit] if self.unit else None

    @property
    def grid_name(self) -> str | None:
        if not self.crs:
            return None
        from pyproj import CRS

        return CRS(self.crs).name

    @property
    def rms_mm(self) -> float | None:
        errors = [residual.error_mm for residual in self.residuals if residual.used]
        return float(np.sqrt(np.mean(np.square(errors)))) if errors else None

    def warnings(self) -> list[str]:
        texts = [self.problem] if self.problem else []
        if self.unit and (rejected := [r.name for r in self.residuals if not r.used]):
            texts.append(
                f"Left out of the scale, as they disagree with the rest: {', '.join(rejected)}."
            )
        return texts

    def log(self) -> None:
        for text in self.warnings():
            logging.getLogger(__name__).warning(text)
