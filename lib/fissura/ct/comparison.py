"""The paper's comparison: volumes to tune on, others to score on, and the scores."""

import time
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fissura.ct.evaluation import Score, evaluate
from fissura.ct.methods import segment
from fissura.ct.tuning import Tuned
from fissura.errors import InputError
from fissura.formats.volumes import open_volume
from fissura.parallel import mapped
from fissura.scan_config import LAYOUTS, Comparison, Parameters
from fissura.synthetic.fractures import Labelled, semi_synthetic

SEEDS_PER_SET = 100
LEAST_SIDE = 32


@dataclass(frozen=True)
class Trial:
    objective: str
    volume: str
    scores: list[Score]
    seconds: float


@dataclass(frozen=True)
class Outcome:
    method: str
    width: int
    tuned: Tuned
    trials: list[Trial]

    def medians(self, objective: str, tolerance: int) -> list[float]:
        """Of precision, recall and F1. An empty mask has a precision of 0 here."""
        rows = [t.scores[tolerance].row()[1:] for t in self.trials if t.objective == objective]
        return np.median(np.nan_to_num(rows), axis=0).tolist()

    def seconds(self, objective: str) -> float:
        return float(np.median([t.seconds for t in self.trials if t.objective == objective]))


def read_background(path: Path, size: int) -> NDArray:
    """The middle of the scan, as much as a training and a test volume need at their largest."""
    with open_volume(path) as volume:
        if volume.shape[0] < 2 * LEAST_SIDE or min(volume.shape) < LEAST_SIDE:
            raise InputError(
                f"{path} is too small to hold cracks. Give at least {2 * LEAST_SIDE} slices of "
                f"{LEAST_SIDE} x {LEAST_SIDE} pixels."
            )
        z, y, x = (
            slice(max(n - most, 0) // 2, min((n + most) // 2, n))
            for n, most in zip(volume.shape, (2 * size, size, size), strict=True)
        )
        return np.stack([volume.plane(index)[y, x].copy() for index in range(z.start, z.stop)])


def volumes(
    settings: Comparison, width: int, test: bool, background: NDArray | None
) -> dict[str, Labelled]:
    """Training and test volumes share no seed, and no half of a real background."""
    first = SEEDS_PER_SET * (2 * settings.seed + test)
    half = None if background is None else np.array_split(background, 2)[test]
    cases = list(product(range(first, first + settings.repeats), LAYOUTS))
    made = mapped(
        lambda c: semi_synthetic(c[0], settings.size, width, c[1], half), cases, "Volumes"
    )
    return {f"{layout}_{seed}": each for (seed, layout), each in zip(cases, made, strict=True)}


def trials(tuned: Tuned, tests: dict[str, Labelled]) -> list[Trial]:
    @cache
    def run(p: Parameters, name: str) -> tuple[list[Score], float]:
        segment(tests[name].volume[:16, :16, :16], p)  # compiles, which is not the method's time
        start = time.perf_counter()
        mask = segment(tests[name].volume, p)
        seconds = time.perf_counter() - start
        return evaluate(mask, tests[name].truth), seconds

    return [
        Trial(goal, name, *run(p, name)) for goal, p in tuned.parameters.items() for name in tests
    ]
