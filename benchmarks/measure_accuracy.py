"""The measures on generated structures, beside the paper's recipe, and widths on real profiles.

Arguments: seeds, in place of the reported ones.
"""

import os
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from figures import run_project
from fissura.formats.store import load
from fissura.frame import Similarity
from fissura.survey import profiles
from fissura.synthetic.field_work import write_field_work
from fissura.synthetic.structures import structure
from measures import PAPER_RECIPE, greatest_change, judged, real_profiles, survey_of, write_moved

REPORTED_SEEDS = range(9101, 9113)
PIXELS_MM = (0.1, 0.3, 1.0, 0.17, 0.55)
MOVED_SCENES = 4
# All that the estimator's constants were chosen among, and more.
CHOICES = {
    "INSIDE": (0.04, 0.09, 0.13),
    "INSIDE_WEIGHT": (0.05, 0.3, 2.0),
    "FLANK_BLURS": (2.8, 3.8, 5.6),
}
BLURS = list(product((0.7, 0.75, 0.85), (0.03, 0.15, 0.4)))
SHAPES = ("corner", "column", "soffit", "niche")


def structures(folder: Path, seeds: list[int]) -> None:
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, seed in enumerate(seeds):
        name, pixel_mm = SHAPES[number % len(SHAPES)], PIXELS_MM[number % len(PIXELS_MM)]
        made, inputs = structure(seed, name, pixel_mm), folder / str(seed)
        write_field_work(made, seed, inputs)
        surveys = {"default": survey_of(inputs), "paper": survey_of(inputs) | PAPER_RECIPE}
        move = Similarity(1000, Rotation.random(rng=seed).as_matrix(), np.array([900, -400, 70]))
        if number < MOVED_SCENES:
            write_moved(inputs, inputs / "moved", move)
            surveys["moved"] = survey_of(inputs / "moved", "mm")
        registers = {n: f"work/surveys/{n}/register.pkl" for n in surveys}
        run = run_project(inputs / "run", {"surveys": surveys}, *registers.values())
        run.check_returncode()
        found = {n: load(inputs / "run" / path) for n, path in registers.items()}
        for recipe in ("default", "paper"):
            for key, values in judged(found[recipe], made.scene.defects, made.pixel).items():
                figures[key][recipe] += values
        if "moved" in found:
            change = greatest_change(found["default"], found["moved"], move)
            print(f"Moved, turned and rescaled {name}: {100 * change:.2f}% at most", flush=True)
    print("| Figure | Default | Least | Greatest | The paper's recipe |\n|---|--:|--:|--:|--:|")
    for key, each in figures.items():
        ours = each["default"]
        cells = np.mean(ours), min(ours), max(ours), np.mean(each["paper"])
        print(f"| {key} |", " | ".join(f"{cell:.3f}" for cell in cells), "|")


def real_widths(data: Path) -> None:
    greys, pixel_mm, true_mm, rows = real_profiles(data)

    def widths(blur: float, weight: float) -> np.ndarray:
        found = np.empty(len(greys))
        for length in set(map(len, greys)):
            own = [n for n, grey in enumerate(greys) if len(grey) == length]
            search, blurs = np.full(len(own), length / 6 + 0.5), np.full(len(own), blur)
            stack = np.array([greys[n] for n in own])
            found[own] = profiles.fit_gaps(stack, search, blurs, weight).width
        return found

    shipped = widths(profiles.BLUR_PX, profiles.BLUR_WEIGHT)
    error, sigma = np.abs(shipped * pixel_mm - true_mm), profiles.sigma_px(shipped, 0 * shipped)
    print(f"Shipped constants: {error.mean():.4f} mm, mean sigma {sigma.mean():.2f} px,", end=" ")
    print(f"{np.mean(error <= 2 * sigma * pixel_mm):.1%} within two sigma")
    rectangle = np.array(list(map(profiles.rectangle_width, greys))) * pixel_mm
    print(f"Rectangle transform: {np.abs(rectangle - true_mm).mean():.4f} mm")

    trials = []
    for values, blur in product(product(*CHOICES.values()), BLURS):
        with patch.dict(vars(profiles), zip(CHOICES, values, strict=True)):
            trials.append(np.abs(widths(*blur) * pixel_mm - true_mm))
    errors = np.array(trials)
    for column in ("group", "subset"):
        kind = np.array([row[column] for row in rows])
        held = {k: errors[errors[:, kind != k].mean(1).argmin(), kind == k] for k in set(kind)}
        print(f"Chosen without its own {column}: {np.concatenate([*held.values()]).mean():.4f} mm")
    print({str(subset): round(float(each.mean()), 4) for subset, each in held.items()})


if __name__ == "__main__":
    if data := os.environ.get("FISSURA_DATA"):
        real_widths(Path(data))
    with TemporaryDirectory() as scratch:
        structures(Path(scratch), [int(seed) for seed in sys.argv[1:] or REPORTED_SEEDS])
