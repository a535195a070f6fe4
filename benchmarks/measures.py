"""A survey's register beside the truth of a generated structure."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d
from numpy.typing import NDArray
from scipy.spatial import KDTree

from figures import read_table
from fissura.camera import View
from fissura.classes import DEFECT_CLASSES
from fissura.formats.colmap import model_of, read_views, write_model
from fissura.formats.folders import label_name
from fissura.formats.surfaces import read_surface
from fissura.frame import Similarity
from fissura.polylines import distances_along, resampled
from fissura.register import Entry
from fissura.survey.evaluation import STEP_M, scores
from fissura.synthetic.scene import TrueDefect

MATCH_M = 0.005
MEASURES = (
    *("length_m", "mean_width_mm", "max_width_mm", "area_m2", "perimeter_m"),
    *("max_depth_mm", "volume_m3"),
)
PAPER_RECIPE = {
    "colorization": {"weighting": "paper"},
    "cracks": {"bridge_px": 0, "loops": False},
    "width": {"estimator": "rectangle", "views": 1},
    "outline": {"unfold": False},
}


def _error(found: float | None, true: float) -> float:
    """A measure that is missing counts as wholly wrong."""
    return min(abs((found or 0) / true - 1), 1)


def _match(true: TrueDefect, entries: list[Entry]) -> Entry | None:
    """The entry of its class that comes near the most of it."""
    points = resampled(true.polylines, STEP_M)

    def share(entry: Entry) -> float:
        return float(np.mean(KDTree(resampled(entry.polylines, STEP_M)).query(points)[0] < MATCH_M))

    best = max((e for e in entries if e.kind == true.kind), key=share, default=None)
    return best if best and share(best) else None


def judged(entries: list[Entry], truth: list[TrueDefect], pixel_m: float) -> dict[str, list[float]]:
    """Each figure's values: one for a class, one for each defect, or one for each width sample."""
    figures: dict[str, list[float]] = defaultdict(list)
    ranked = sorted(entries, key=lambda entry: -(entry.confidence or 1))
    for kind in DEFECT_CLASSES:
        true, found = ([d.polylines for d in side if d.kind == kind] for side in (truth, ranked))
        iou, ap50 = scores(true, found)[0]
        figures[f"iou_{kind}"], figures[f"ap50_{kind}"] = [iou], [ap50]
    for defect in truth:
        values = vars(entry) if (entry := _match(defect, entries)) else {}
        length = sum(distances_along(line)[-1] for line in defect.polylines)
        for figure, column, value in (
            ("length", "length_m", defect.widths_mm and length),
            ("area", "area_m2", defect.area_m2),
            ("depth", "max_depth_mm", defect.depth_mm),
            ("volume", "volume_m3", defect.volume_m3),
        ):
            if value:
                figures[f"{figure}_error"].append(_error(values.get(column), value))

    cracks = [defect for defect in truth if defect.widths_mm]
    index = KDTree(np.concatenate([line for crack in cracks for line in crack.polylines]))
    true_mm = np.concatenate([widths for crack in cracks for widths in crack.widths_mm or []])
    measured = 0.0
    for entry in entries:
        for sample in entry.widths:
            distance, nearest = index.query(sample.position)
            if sample.width_mm and sample.sigma_mm and distance < MATCH_M:
                error = abs(sample.width_mm - true_mm[nearest])
                figures["width_error_px"].append(error / 1000 / pixel_m)
                figures["sigma_px"].append(sample.sigma_mm / 1000 / pixel_m)
                figures["within_two_sigma"].append(error <= 2 * sample.sigma_mm)
                measured += (entry.length_m or 0) / len(entry.widths)
    whole = sum(distances_along(line)[-1] for crack in cracks for line in crack.polylines)
    figures["length_with_width"] = [min(measured / whole, 1)]
    return figures


def survey_of(folder: Path, unit: str = "m") -> dict[str, Any]:
    """The settings for what `write_field_work` wrote."""
    files = {key: str(folder / key) for key in ("photos", "labels", "cameras")}
    return {**files, "surface": str(folder / "surface.ply"), "scale": {"unit": unit}}


def write_moved(folder: Path, copy: Path, move: Similarity, precision: type = np.float64) -> None:
    """The same survey in another frame, with its photos' order reversed."""
    views = read_views(folder / "cameras")
    names = [view.name for view in reversed(views)]
    for kind, named in (("photos", str), ("labels", label_name)):
        (copy / kind).mkdir(parents=True)
        for view, name in zip(views, names, strict=True):
            shutil.copy(folder / kind / named(view.name), copy / kind / named(name))
    moved = [
        View(name, view.lens, view.rotation @ move.rotation.T, move(view.centre))
        for view, name in zip(views, names, strict=True)
    ]
    write_model(copy / "cameras", model_of(moved))
    points = move(read_surface(folder / "surface.ply").points)
    o3d.t.io.write_point_cloud(
        copy / "surface.ply", o3d.t.geometry.PointCloud(points.astype(precision))
    )


def greatest_change(before: list[Entry], after: list[Entry], move: Similarity) -> float:
    """Of any measure of any defect, as a share of it; 1 if a defect has come or gone."""
    changes = [float(len(before) != len(after))]
    for entry in before:
        middle = move(np.concatenate(entry.polylines).mean(0))
        twin = min(
            (other for other in after if other.kind == entry.kind),
            key=lambda other: np.linalg.norm(np.concatenate(other.polylines).mean(0) - middle),
        )
        for name in MEASURES:
            a, b = getattr(entry, name), getattr(twin, name)
            changes.append(_error(b, a) if a else float(bool(b)))
    return max(changes)


def real_profiles(data: Path) -> tuple[list[NDArray], NDArray, NDArray, list[dict[str, str]]]:
    """The profiles, their pixels and reference widths in mm, and their rows."""
    rows = read_table(data / "crack_widths/widths.csv")
    pixel, true = (
        np.array([float(r[key]) for r in rows]) for key in ("mm_per_px", "true_width_mm")
    )
    return [np.array(row["profile"].split(), float) for row in rows], pixel, true, rows
