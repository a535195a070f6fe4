"""Tuning a method as the paper does: one parameter at a time, from the paper's own values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fissura.ct.blocks import BLOCK, Box
from fissura.ct.evaluation import Score, evaluate
from fissura.ct.grey import normalised
from fissura.ct.methods import detector_for, first_pass, responses
from fissura.ct.search_space import parameters_at, search_space
from fissura.scan_config import OBJECTIVES, Parameters
from fissura.synthetic.fractures import Labelled

SLAB = 16  # slices of each training volume that are scored
ROUNDS = 2
NEAR_F1, ENOUGH_RECALL = 0.02, 0.95  # the recall at tolerance 1
LEAST_GAIN = 0.002  # below this, a step away from the paper's value or a faster one is noise
# Precision alone is best with almost nothing marked, and recall with everything. F1 counts two
# tolerances, so that a crack is both found and as thick as it is.
WORTH: dict[str, Callable[[list[Score]], float]] = {
    "f1": lambda scores: (scores[0].f() + scores[1].f()) / 2,
    "precision": lambda scores: scores[0].f(1 / 5),
    "recall": lambda scores: scores[0].f(3),
}


@dataclass(frozen=True)
class Tuned:
    parameters: dict[str, Parameters]  # by objective
    # Parameter, value, precision, recall and F1 at tolerance 0, with the rest as tuned for F1.
    curves: list[tuple]


def _slab(labelled: Labelled) -> tuple[NDArray, Box, NDArray]:
    """The whole volume still gives the statistics, and a slab across the cracks has their share."""
    truth = labelled.truth
    axis = np.argmin([truth.mean(others).std() for others in ((1, 2), (0, 2), (0, 1))])
    grey, truth = normalised(labelled.volume.swapaxes(0, axis)), truth.swapaxes(0, axis)
    top = max(len(grey) - SLAB, 0) // 2
    box = slice(top, min(top + SLAB, len(grey))), slice(0, grey.shape[1]), slice(0, grey.shape[2])
    return grey, box, truth[box].copy()


def tune(method: str, width: int, volumes: list[Labelled]) -> Tuned:
    slabs, space = list(map(_slab, volumes)), search_space(method, width)
    *names, cut = space  # the last is the threshold, whose values all share one response
    cuts = space[cut][1]

    def at(point: tuple, value: Any) -> Parameters:
        return parameters_at(method, dict(zip(space, (*point, value), strict=True)))

    @cache
    def scores(point: tuple) -> list[tuple[list[Score], ...]]:
        """For each threshold, each volume's scores."""
        table = []
        for grey, box, truth in slabs:
            statistics = first_pass(grey, at(point, cuts[0]))
            detectors = [detector_for(at(point, value), statistics) for value in cuts]
            lowest = min(detectors, key=lambda detector: detector.threshold)
            response = responses(grey, lowest, BLOCK, box, binary=False)
            table.append([evaluate(response >= each.threshold, truth) for each in detectors])
        return list(zip(*table, strict=True))

    def worth(point: tuple, objective: str) -> NDArray:
        return np.nan_to_num([list(map(WORTH[objective], row)) for row in scores(point)]).mean(1)

    def varied(point: tuple, index: int) -> list[tuple]:
        return [(*point[:index], value, *point[index + 1 :]) for value in space[names[index]][1]]

    def level_for(point: tuple, objective: str) -> int:
        """Where F1 is nearly level, the threshold that leaves less of the crack unfound wins."""
        worths = worth(point, objective)
        near = np.flatnonzero(worths >= worths.max() - (NEAR_F1 if objective == "f1" else 0))
        found = [np.mean([each[1].recall for each in scores(point)[i]]) for i in near]
        return int(max(zip(np.minimum(found, ENOUGH_RECALL), worths[near], near, strict=True))[2])

    point = tuple(space[name][0] for name in names)
    best: dict[str, tuple[tuple, int]] = {}
    for objective in OBJECTIVES:
        point = best["f1"][0] if best else point
        for index in list(range(len(names))) * (1 if best else ROUNDS):
            gains = {p: worth(p, objective).max() for p in varied(point, index)}
            if max(gains.values()) > worth(point, objective).max() + LEAST_GAIN:
                point = max(gains, key=gains.__getitem__)
        best[objective] = point, level_for(point, objective)

    point, level = best["f1"]
    lines = [(n, p[i], p, level) for i, n in enumerate(names) for p in varied(point, i)]
    lines += [(cut, value, point, i) for i, value in enumerate(cuts)]
    curves = []
    for name, value, place, i in lines:
        exact = np.nan_to_num([(s[0].precision, s[0].recall, s[0].f()) for s in scores(place)[i]])
        curves.append((name, value, *exact.mean(0).tolist()))
    return Tuned({goal: at(p, cuts[i]) for goal, (p, i) in best.items()}, curves)
