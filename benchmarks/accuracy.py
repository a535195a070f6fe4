"""The figures of docs/accuracy.md. Arguments: the seeds of the generated scenes."""

import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from figures import (
    MARKER_SCALE,
    fit_to,
    fountain_centres,
    generated_figures,
    read_table,
    run_project,
    spall_iou,
)
from fissura.formats.colmap import read_views
from fissura.synthetic.pier import pier

REPORTED_SEEDS = range(9001, 9009)  # keep these out of development


def _run(folder: Path, name: str, survey: dict[str, Any]) -> Path:
    run = run_project(folder, {"surveys": {name: survey}})
    if run.returncode:
        sys.exit(run.stdout)
    return folder / "results/surveys" / name


def _classes(results: Path) -> dict[str, int]:
    return dict(Counter(row["class"] for row in read_table(results / "defects.csv")))


def generated(folder: Path, seeds: list[int]) -> None:
    figures = []
    for seed in seeds:
        _run(folder, f"pier{seed}", {"example": {"seed": seed}, "scale": MARKER_SCALE})
        figures.append(generated_figures(folder, f"pier{seed}", pier(seed)))
    print("| Figure |", " | ".join(map(str, seeds)), "|\n|---|" + "---|" * len(seeds))
    for key in figures[0]:
        print(f"| {key} |", " | ".join(f"{scene[key]:.3f}" for scene in figures), "|")
    for seed in seeds[:3]:
        results = _run(folder, f"sound{seed}", {"example": {"seed": seed, "damaged": False}})
        print(f"Sound pier {seed}: defects {_classes(results)}")


def real(folder: Path, data: Path) -> None:
    spall, fountain = data / "surveys/uspp_spall_1b", data / "surveys/fountain_p11"
    results = _run(folder, "spall", {"photos": str(spall / "images")})
    print(f"Spall: {len(read_views(results / 'cameras'))} photos, defects {_classes(results)}")
    print(f"Spall: IoU {spall_iou(results, spall):.3f}")
    results = _run(folder, "fountain", {"photos": str(fountain / "images")})
    rms_mm = fit_to(read_views(results / "cameras"), fountain_centres(fountain))[1]
    print(f"Fountain: cameras {rms_mm:.2f} mm RMS, defects {_classes(results)}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        generated(Path(scratch), [int(seed) for seed in sys.argv[1:] or REPORTED_SEEDS])
        if data := os.environ.get("FISSURA_DATA"):
            real(Path(scratch), Path(data).resolve())
