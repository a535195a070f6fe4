"""A row of the register, in the results' frame. None is unknown or not applicable."""

from dataclasses import dataclass, field

from numpy.typing import NDArray

from fissura.decision import REJECTED, Decision


@dataclass(frozen=True, eq=False)
class WidthSample:
    position: NDArray
    width_mm: float | None
    sigma_mm: float | None
    photo: str
    branch: int = 0


@dataclass(frozen=True, eq=False)
class Entry:
    id: int
    kind: str
    confidence: float | None  # None for what an engineer drew
    position: NDArray
    polylines: list[NDArray]
    views: int
    best_photo: str
    normals: list[NDArray]  # outward, at each vertex
    pixel: float  # the ground pixel size
    members: NDArray  # into the cloud
    length_m: float | None = None
    branches: int | None = None
    direction_deg: float | None = None
    mean_width_mm: float | None = None
    max_width_mm: float | None = None
    max_width_sigma_mm: float | None = None
    area_m2: float | None = None
    perimeter_m: float | None = None
    diameter_m: float | None = None
    max_depth_mm: float | None = None
    volume_m3: float | None = None
    parts: tuple[int, ...] = ()
    widths: list[WidthSample] = field(default_factory=list)
    element: str | None = None
    condition: str | None = None
    condition_range: tuple[str, str] | None = None  # the best and the worst that it may be in
    review: str | None = None
    decision: Decision | None = None

    @property
    def counts(self) -> bool:
        return self.review != REJECTED

    def facing(self, centre: NDArray) -> list[NDArray]:
        """For each vertex, whether its side of the structure faces a camera."""
        pairs = zip(self.polylines, self.normals, strict=True)
        return [(normals * (centre - line)).sum(1) > 0 for line, normals in pairs]
