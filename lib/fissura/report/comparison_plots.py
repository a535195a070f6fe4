"""The comparison's figures, after those of the paper."""

from io import BytesIO
from itertools import groupby, product

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fissura.ct.comparison import Outcome
from fissura.report.page import embedded

MEASURES = {"precision": "#17518f", "recall": "#d99a00", "F1": "#2e8b57"}
SHORT = {
    "sheet": "SF",
    "frangi": "FF",
    "template_matching": "TM",
    "adaptive_morphology": "AM",
    "minimal_paths": "MP",
    "percolation": "HP",
    "random_forest": "RF",
    "unet": "NN",
}


def _svg(figure: Figure, legend: bool = True) -> str:
    if legend:
        keys = [Patch(color=colour, label=name) for name, colour in MEASURES.items()]
        figure.legend(handles=keys, loc="outside upper right", ncols=3, frameon=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e6e9ed")
        axes.set_axisbelow(True)
    figure.savefig(data := BytesIO(), format="svg", metadata={"Date": None})
    return embedded(data.getvalue(), "image/svg+xml")


def box_plots(outcomes: list[Outcome], objective: str) -> str:
    """A row for each crack width, and a column for each of the tolerances 0 and 1."""
    widths = sorted({outcome.width for outcome in outcomes})
    figure = Figure((11, 0.4 + 2.6 * len(widths)), layout="constrained")
    grid = figure.subplots(len(widths), 2, sharey=True, squeeze=False)
    for axes, (width, tolerance) in zip(grid.flat, product(widths, (0, 1)), strict=True):
        own = [outcome for outcome in outcomes if outcome.width == width]
        for (place, outcome), (k, colour) in product(enumerate(own), enumerate(MEASURES.values())):
            rows = [t.scores[tolerance].row() for t in outcome.trials if t.objective == objective]
            line = {"color": colour}
            axes.boxplot(
                [row[k + 1] for row in rows if not np.isnan(row[k + 1])],
                positions=[place + 0.25 * (k - 1)],
                widths=0.19,
                whis=(0, 100),
                boxprops=line,
                whiskerprops=line,
                capprops=line,
                medianprops={**line, "linewidth": 2},
            )
        axes.set_xticks(range(len(own)), [SHORT[outcome.method] for outcome in own])
        axes.set(ylim=(0, 1.02), title=f"Width {width}, tolerance {tolerance}")
    return _svg(figure)


def parameter_curves(outcome: Outcome) -> str:
    curves = {name: list(rows) for name, rows in groupby(outcome.tuned.curves, lambda row: row[0])}
    curves = {name: rows for name, rows in curves.items() if len(rows) > 1}
    figure = Figure((min(11, 3.6 * len(curves)), 2.5), layout="constrained")
    grid = figure.subplots(1, len(curves), sharey=True, squeeze=False)
    for axes, (name, rows) in zip(grid.flat, curves.items(), strict=True):
        values, *measures = np.array([row[1:] for row in rows]).T
        for measure, colour in zip(measures, MEASURES.values(), strict=True):
            axes.plot(values, measure, ".-", color=colour, markersize=4)
        axes.set(ylim=(0, 1.02), xlabel=name)
    return _svg(figure)


def run_times(outcomes: list[Outcome]) -> str:
    figure = Figure((11, 3), layout="constrained")
    axes = figure.subplots()
    widths = sorted({outcome.width for outcome in outcomes})
    for k, (width, colour) in enumerate(
        zip(widths, ("#a9bdd4", "#5f86b1", "#17518f"), strict=False)
    ):
        own = [outcome for outcome in outcomes if outcome.width == width]
        places = np.arange(len(own)) + 0.27 * (k - (len(widths) - 1) / 2)
        seconds = [outcome.seconds("f1") for outcome in own]
        axes.bar_label(
            axes.bar(places, seconds, 0.25, color=colour, label=f"Width {width}"),
            fmt="%.2g",
            fontsize=7,
        )
    axes.set_xticks(range(len(own)), [SHORT[outcome.method] for outcome in own])
    axes.set(yscale="log", ylabel="Seconds per volume")
    axes.legend(frameon=False)
    return _svg(figure, legend=False)
