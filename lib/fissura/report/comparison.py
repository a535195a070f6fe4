"""The comparison's report and tables."""

from pathlib import Path
from typing import Any

import yaml

from fissura.ct.comparison import Outcome
from fissura.formats.tables import write_table
from fissura.report.comparison_plots import SHORT, box_plots, parameter_curves, run_times
from fissura.report.page import write_page
from fissura.scan_config import OBJECTIVES, Comparison

MEASURES = ("precision", "recall", "f1")


def write_comparison_tables(
    outcomes: list[Outcome], scores: Path, curves: Path, presets: Path
) -> None:
    write_table(
        scores,
        ("method", "width", "optimize", "volume", "tolerance", *MEASURES, "seconds"),
        (
            (o.method, o.width, trial.objective, trial.volume, *score.row(), f"{trial.seconds:.3g}")
            for o in outcomes
            for trial in o.trials
            for score in trial.scores
        ),
    )
    write_table(
        curves,
        ("method", "width", "parameter", "value", *MEASURES),
        ((o.method, o.width, *row) for o in outcomes for row in o.tuned.curves),
    )
    tuned: dict[str, Any] = {}
    for o in outcomes:
        tuned.setdefault(o.method, {})[o.width] = {
            goal: p.model_dump(exclude_defaults=True) for goal, p in o.tuned.parameters.items()
        }
    presets.write_text(yaml.safe_dump(tuned, default_flow_style=None, sort_keys=False, width=120))


def write_comparison(path: Path, outcomes: list[Outcome], settings: Comparison) -> None:
    write_page(
        path,
        "comparison.html.j2",
        settings=settings,
        outcomes=outcomes,
        short=SHORT,
        boxes={objective: box_plots(outcomes, objective) for objective in OBJECTIVES},
        curves=parameter_curves,
        times=run_times(outcomes),
    )
