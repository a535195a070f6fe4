"""The configuration of image models: their data, their training, and users' own networks."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fissura.section import Location, Name, Section, Share, lower_case

DEFAULT_MODEL = "default"
NNUNET_ENVIRONMENT = Path("work/environments/nnunet")
FRESH_STARTS = ("imagenet", "scratch")
DamageClass = Annotated[Literal["crack", "spalling", "corrosion"], BeforeValidator(lower_case)]
AnyClass = Annotated[
    Literal["background", "crack", "spalling", "corrosion"], BeforeValidator(lower_case)
]


class Source(Section):
    """One folder of `images/` and `masks/`, and what its labellers drew."""

    classes: tuple[DamageClass, ...] = ("crack", "spalling", "corrosion")
    classes_where_drawn: tuple[DamageClass, ...] = ()
    weight: float = Field(default=1, gt=0)
    zoom: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]] = (0.5, 1.5)
    backdrop: bool = False
    group: re.Pattern[str] = re.compile(".*")
    held_out: re.Pattern[str] | None = None


class Exported(Section):
    """What an ONNX file does not say. A guess would give wrong labels and no error."""

    channels: tuple[AnyClass, ...] = Field(min_length=1)
    input: Annotated[Literal["imagenet", "unit", "bytes"], BeforeValidator(lower_case)]
    activation: Annotated[Literal["softmax", "sigmoid", "none"], BeforeValidator(lower_case)]


class NnUnet(Section):
    python: Location | None = None
    folds: int = Field(default=5, ge=1, le=5)
    quick: bool = False
    labels: dict[str, AnyClass] = {}

    @property
    def interpreter(self) -> Path:
        return self.python or NNUNET_ENVIRONMENT / "bin/python"


class Model(Section):
    architecture: Annotated[
        Literal["default", "topocrack", "hma", "nnunet"], BeforeValidator(lower_case)
    ] = "default"
    size: Annotated[Literal["narrow", "published"], BeforeValidator(lower_case)] = "narrow"
    data: Location | None = None
    weights: Location | None = None
    sources: dict[str, Source] = {}
    start: Name | None = None
    steps: int = Field(default=2000, ge=1)
    learning_rate: float = Field(default=0.001, gt=0)
    generated_share: Share = 0.25
    held_out_share: Share = 0.15
    seed: int = Field(default=0, ge=0)
    exported: Exported | None = None
    nnunet: NnUnet = NnUnet()

    @property
    def starts_from(self) -> str | None:
        """The name of the model whose weights training begins with."""
        start = self.start or (DEFAULT_MODEL if self.architecture == "default" else "scratch")
        return None if start in FRESH_STARTS else start

    @property
    def is_nnunet(self) -> bool:
        return self.weights.is_dir() if self.weights else self.architecture == "nnunet"

    @property
    def split(self) -> tuple:
        """All that decides which photos are held out."""
        rules = {n: (s.group, s.held_out) for n, s in self.sources.items()}
        usual = Source().group, None
        return self.data, self.held_out_share, {n: r for n, r in rules.items() if r != usual}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.data is None) == (self.weights is None):
            raise ValueError("give 'data' to train on, or else trained 'weights'")
        if bool(self.exported) != bool(self.weights and self.weights.suffix.lower() == ".onnx"):
            raise ValueError(
                "'weights' in an .onnx file go together with 'exported', as in exported: "
                "{channels: [background, crack], input: imagenet, activation: softmax}"
            )
        if (
            self.exported
            and self.exported.activation == "softmax"
            and len(self.exported.channels) < 2
        ):
            raise ValueError("a softmax of one channel is always 1; use 'activation: sigmoid'")
        if self.architecture != "default" and self.start in (DEFAULT_MODEL, "imagenet"):
            raise ValueError(f"'start: {self.start}' is only for the default architecture")
        if self.architecture == "nnunet" and self.starts_from:
            raise ValueError("nnU-Net trains from scratch; remove 'start'")
        return self


class ModelComparison(Section):
    models: tuple[Name, ...] | None = None
    surveys: tuple[Name, ...] | None = None
