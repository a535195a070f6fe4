"""The configuration: one strict schema that holds every default."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from fissura.errors import InputError
from fissura.model_config import DEFAULT_MODEL, FRESH_STARTS, Model, ModelComparison
from fissura.scan_config import Comparison, Scan, ScanModel
from fissura.section import Location, Name, Section, Text, described, lower_case

SPLITS = (
    "training photos; give them the same 'data', 'held_out_share', and 'group' and 'held_out' of "
    "their sources"
)


class Markers(Section):
    dictionary: Annotated[
        str,
        AfterValidator(str.upper),
        Field(
            pattern=r"(?i)^DICT_((4X4|5X5|6X6|7X7)_(50|100|250|1000)|ARUCO_ORIGINAL"
            r"|APRILTAG_(16H5|25H9|36H10|36H11))$"
        ),
    ] = "DICT_4X4_100"
    size_mm: float = Field(gt=0)


class Scale(Section):
    unit: Annotated[Literal["m", "cm", "mm", "ft", "us-ft"] | None, BeforeValidator(lower_case)] = (
        None
    )
    positions: Location | None = None
    markers: Markers | None = None
    distances: Location | None = None
    control_points: Location | None = None
    gps: bool = False

    @property
    def sets_frame(self) -> bool:
        return bool(self.positions or self.control_points or self.gps)

    @property
    def table(self) -> Path | None:
        return self.positions or self.distances or self.control_points

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(bool(value) for _, value in self) != 1:
            raise ValueError(
                "give exactly one of unit, positions, markers, distances, control_points and gps"
            )
        return self


Point = tuple[float, float, float]


class Region(Section):
    boxes: tuple[tuple[Point, Point], ...] = ()
    mesh: Location | None = None
    margin: float = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not (self.boxes or self.mesh):
            raise ValueError("give 'boxes', as in [[[0, 0, 0], [2, 1, 5]]], or a 'mesh'")
        return self


class Element(Region):
    condition: Text | None = None


class Example(Section):
    seed: int = Field(default=1, ge=0)
    damaged: bool = True
    photo_width_px: int = Field(default=1600, ge=400, le=6000)


class Reconstruction(Section):
    features: int = Field(default=2500, ge=200)
    max_size_px: int = Field(default=2000, ge=400)
    neighbours: int = Field(default=6, ge=1)
    lens: Literal["SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "OPENCV_FISHEYE"] = (
        "RADIAL"
    )


class Stereo(Section):
    max_size_px: int = Field(default=1600, ge=200)
    neighbours: int = Field(default=4, ge=1, le=16)


class Colorization(Section):
    weighting: Literal["default", "paper"] = "default"


class Sensitivity(Section):
    crack: float = Field(default=0.5, ge=0.1, le=0.9)
    spalling: float = Field(default=0.5, ge=0.1, le=0.9)
    corrosion: float = Field(default=0.5, ge=0.1, le=0.9)


class Cracks(Section):
    bridge_px: float = Field(default=200, ge=0, le=1000)
    loops: bool = True


class Clustering(Section):
    radius_px: float = Field(default=8, gt=0)
    min_points: int = Field(default=8, ge=1)
    min_extent_px: float = Field(default=40, ge=0)


class Doubt(Section):
    below_confidence: float = Field(default=0.85, ge=0, le=1)


class Width(Section):
    step_mm: float = Field(default=10, ge=0.5)
    estimator: Annotated[Literal["gap", "rectangle"], BeforeValidator(lower_case)] = "gap"
    views: int = Field(default=4, ge=1, le=4)


class Outline(Section):
    alpha_radius_px: float = Field(default=8, gt=0)
    unfold: bool = True


class Survey(Section):
    photos: Location | None = None
    example: Example | None = None
    cameras: Location | None = None
    surface: Location | None = None
    labels: Location | None = None
    probabilities: Location | None = None
    model: Name = DEFAULT_MODEL
    scale: Scale | None = None
    region: Region | None = None
    truth: Location | None = None
    condition: Text = "aashto_reinforced"
    elements: dict[Text, Element] = {}
    review: Location | None = None
    previous: Location | None = None
    title: Text | None = None
    about: dict[Text, Text] = {}
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lower_case)] = "a4"
    photos_per_job: int = Field(default=100, ge=2)
    reconstruction: Reconstruction = Reconstruction()
    stereo: Stereo = Stereo()
    colorization: Colorization = Colorization()
    sensitivity: Sensitivity = Sensitivity()
    clustering: Clustering = Clustering()
    cracks: Cracks = Cracks()
    doubt: Doubt = Doubt()
    width: Width = Width()
    outline: Outline = Outline()

    @property
    def has_truth(self) -> bool:
        return bool(self.truth or (self.example and self.scale))

    @property
    def condition_tables(self) -> list[str]:
        return [self.condition, *(e.condition for e in self.elements.values() if e.condition)]

    @property
    def given_labels(self) -> Path | None:
        return self.labels or self.probabilities

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.photos is None) == (self.example is None):
            raise ValueError("give 'photos', the folder of photos, or else 'example'")
        if self.surface and not self.cameras:
            raise ValueError("'surface' needs 'cameras' in the same frame")
        if self.scale and self.scale.unit and not self.cameras:
            raise ValueError(
                "'scale: unit' describes given 'cameras'; photos alone have no unit, "
                "so use another source, such as 'markers'"
            )
        if bool(self.labels) + bool(self.probabilities) + (self.model != DEFAULT_MODEL) > 1:
            raise ValueError("'labels' or 'probabilities' take the place of a 'model'; keep one")
        lasts = self.cameras or (self.scale and self.scale.sets_frame)
        if (self.region or self.elements) and not lasts:
            raise ValueError(
                f"'{'region' if self.region else 'elements'}' needs a frame that lasts from run to "
                "run; give 'cameras' (a copy of the results' cameras/ serves), or a scale from "
                "positions, control_points or gps"
            )
        if self.truth and not (self.scale or self.cameras):
            raise ValueError("'truth' needs a 'scale', since its tolerances are in metres")
        return self


class Config(Section):
    surveys: dict[Name, Survey] = {}
    models: dict[Name, Model] = {}
    model_comparison: ModelComparison | None = None
    scans: dict[Name, Scan] = {}
    scan_models: dict[Name, ScanModel] = {}
    ct_comparison: Comparison | None = None
    gpu: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not any(value for key, value in self if key != "gpu"):
            raise ValueError(
                "nothing to do; add a survey, as in surveys: {pier: {photos: photos/}}, "
                "or a scan, as in scans: {core: {volume: core.tif}}"
            )
        for name, scan in self.scans.items():
            for method, model in scan.models.items():
                if model not in self.scan_models or self.scan_models[model].method != method:
                    raise ValueError(
                        f"scans.{name}.models.{method}: scan_models has no {method} named '{model}'"
                    )
        return self

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        def check(key: str, name: str | None, known: list[str]) -> None:
            if name and name not in known:
                raise ValueError(f"{key}: '{name}' is not among {', '.join(known) or 'them'}")

        known = [DEFAULT_MODEL]
        for name, model in self.models.items():
            if name in (DEFAULT_MODEL, *FRESH_STARTS):
                raise ValueError(f"'{name}' has a meaning of its own; give your model another name")
            check(f"models.{name}.start (a model above it)", model.starts_from, known)
            start = self.models.get(model.starts_from or "")
            if start and start.data and start.data == model.data and start.split != model.split:
                raise ValueError(f"models.{name} would be scored on its start's {SPLITS}")
            known.append(name)
        for name, survey in self.surveys.items():
            check(f"surveys.{name}.model", survey.model, known)
            earlier = [name]
            while (before := self.earlier_survey(earlier[-1])) and before not in earlier:
                earlier.append(before)
            if before:
                raise ValueError(f"surveys.{name}.previous leads back to '{before}'; remove one")
        compared = self.model_comparison or ModelComparison()
        for name in compared.models or ():
            check("model_comparison.models", name, known)
        for name in compared.surveys or ():
            check("model_comparison.surveys (those with truth)", name, self.surveys_with_truth)
        if self.model_comparison:
            self.check_compared_splits()
        return self

    def earlier_survey(self, name: str) -> str | None:
        """The survey that `previous` names; None if it names an archive, or nothing."""
        previous = self.surveys[name].previous
        return str(previous) if previous and str(previous) in self.surveys else None

    def check_compared_splits(self) -> None:
        splits = [self.models[n].split for n in self.compared_models if n in self.trained_models]
        if any(split != splits[0] for split in splits):
            raise InputError(f"model_comparison: one model would be scored on another's {SPLITS}")

    @property
    def trained_models(self) -> list[str]:
        return [name for name, model in self.models.items() if model.data]

    @property
    def compared_models(self) -> tuple[str, ...]:
        return (self.model_comparison or ModelComparison()).models or (DEFAULT_MODEL, *self.models)

    @property
    def compared_surveys(self) -> Sequence[str]:
        return (self.model_comparison or ModelComparison()).surveys or self.surveys_with_truth

    @property
    def surveys_with_truth(self) -> list[str]:
        return [name for name, s in self.surveys.items() if s.has_truth]


def parse(given: Mapping[str, Any], origin: str = "the configuration") -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise InputError(f"Mend {origin}: {described(error)}.") from None
