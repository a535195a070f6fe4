"""IoU and AP50 at a tolerance (section 8.1 of the photo paper)."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View
from fissura.classes import DEFECT_CLASSES
from fissura.errors import InputError
from fissura.formats.colmap import read_given_model, views_of
from fissura.formats.folders import files_in
from fissura.formats.polylines import POLYLINE_SUFFIXES, read_polylines
from fissura.frame import METRES_PER_UNIT, Frame, Similarity
from fissura.polylines import distances_along, resampled
from fissura.register import Entry

EVALUATION_COLUMNS = ("class", "tolerance_m", "iou", "ap50")
TOLERANCES_M = (0.005, 0.01, 0.02, 0.04, 0.06, 0.08)
STEP_M = 0.001
MAX_TRUTH_M = 50_000


def _iou(missed: NDArray, false: NDArray, tolerance: float) -> float:
    """Equations 3 to 5, from each true point's distance to the found ones, and the reverse."""
    return float((missed <= tolerance).sum() / (len(missed) + (false > tolerance).sum()))


def _distances(true: KDTree, found: KDTree) -> tuple[NDArray, NDArray]:
    reach = 1.01 * max(TOLERANCES_M)
    return (
        found.query(true.data, distance_upper_bound=reach)[0],
        true.query(found.data, distance_upper_bound=reach)[0],
    )


def average_precision(overlaps: NDArray) -> float:
    """The area under the precision envelope, for IoUs (found by falling confidence, true)."""
    free = np.ones(overlaps.shape[1], bool)
    hits = np.zeros(len(overlaps))
    for rank, row in enumerate(overlaps):
        if (row * free).max() >= 0.5:
            hits[rank], free[(row * free).argmax()] = 1, False
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return float(hits @ np.maximum.accumulate(precision[::-1])[::-1] / len(free))


def scores(true: list[list[NDArray]], found: list[list[NDArray]]) -> list[tuple[float, float]]:
    """IoU and AP50 at each of TOLERANCES_M. Instances are in metres, `found` by falling confidence.

    Without any true instance there is no recall, and so no AP.
    """
    if not true:
        return [(0.0 if found else np.nan, np.nan)] * len(TOLERANCES_M)
    if not found:
        return [(0.0, 0.0)] * len(TOLERANCES_M)
    truths, finds = ([KDTree(resampled(lines, STEP_M)) for lines in side] for side in (true, found))
    overlaps = np.zeros((len(TOLERANCES_M), len(finds), len(truths)))
    low, high = np.array([t.mins for t in truths]), np.array([t.maxes for t in truths])
    for i, find in enumerate(finds):
        gaps = np.maximum(low - find.maxes, find.mins - high).max(1)
        for j in np.flatnonzero(gaps <= max(TOLERANCES_M)):
            distances = _distances(truths[j], find)
            overlaps[:, i, j] = [_iou(*distances, tolerance) for tolerance in TOLERANCES_M]
    whole = _distances(
        *(KDTree(np.concatenate([t.data for t in side])) for side in (truths, finds))
    )
    return [
        (_iou(*whole, t), average_precision(o)) for t, o in zip(TOLERANCES_M, overlaps, strict=True)
    ]


def _placement(folder: Path, views: list[View]) -> Similarity:
    """Truth that brings its own cameras is fitted to the results' by them."""
    if not (folder / "cameras").is_dir():
        return Similarity()
    true = {view.name: view.centre for view in views_of(read_given_model(folder / "cameras"))}
    pairs = [(true[view.name], view.centre) for view in views if view.name in true]
    if len(pairs) < 3:
        raise InputError(
            f"{folder / 'cameras'} shares under three photos with the survey. Remove it."
        )
    return Similarity.fit(*np.swapaxes(pairs, 0, 1))


def evaluate(
    entries: list[Entry], folder: Path, views: list[View], frame: Frame
) -> list[tuple[str, float, float, float]]:
    """Rows for each class that has a file in `folder`; their figures are empty without a scale."""
    names = [name for name in files_in(folder) if name.lower().endswith(POLYLINE_SUFFIXES)]
    files = {
        k: [folder / n for n in names if re.match(rf"{k}s?(?![a-z])", n.lower())]
        for k in DEFECT_CLASSES
    }
    kinds = [kind for kind in DEFECT_CLASSES if files[kind]]
    if not kinds:
        raise InputError(
            f"{folder} holds none of {', '.join(f'{k}.obj' for k in DEFECT_CLASSES)}, "
            "nor such files as DXF or POLY. Add one."
        )
    if not frame.unit:
        return [(kind, t, np.nan, np.nan) for kind in kinds for t in TOLERANCES_M]
    metres, place = METRES_PER_UNIT[frame.unit], _placement(folder, views)
    ranked = sorted((e for e in entries if e.counts), key=lambda entry: -(entry.confidence or 1))
    rows = []
    for kind in kinds:
        path = files[kind][0]
        true = [[metres * place(line) for line in lines] for lines in read_polylines(*files[kind])]
        if sum(distances_along(line)[-1] for lines in true for line in lines) > MAX_TRUTH_M:
            raise InputError(
                f"{path} holds over {MAX_TRUTH_M // 1000} km of lines. Is it in {frame.unit}?"
            )
        found = [[metres * line for line in e.polylines] for e in ranked if e.kind == kind]
        for tolerance, (iou, ap50) in zip(TOLERANCES_M, scores(true, found), strict=True):
            rows.append((kind, tolerance, round(iou, 4), round(ap50, 4)))
    return rows
