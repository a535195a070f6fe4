"""A row of the register, in the results' frame. None is unknown or not applicable."""

from dataclasses import dataclass, field

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class WidthSample:
    position: NDArray
    width_mm: float | None
    sigma_mm: float | None
    photo: str


@dataclass(frozen=True, eq=False)
class Entry:
    id: int
    kind: str
    confidence: float
    position: NDArray
    polylines: list[NDArray]
    views: int
    best_photo: str
    facing: list[NDArray]  # per vertex, whether its side of the structure faces that photo
    members: NDArray  # into the cloud
    length_m: float | None = None
    branches: int | None = None
    direction_deg: float | None = None
    mean_width_mm: float | None = None
    max_width_mm: float | None = None
    area_m2: float | None = None
    perimeter_m: float | None = None
    max_depth_mm: float | None = None
    volume_m3: float | None = None
    parts: tuple[int, ...] = ()
    widths: list[WidthSample] = field(default_factory=list)
