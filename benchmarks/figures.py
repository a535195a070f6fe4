"""Running the workflow, and holding its results against truth. The tests use these too."""

import csv
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import open3d as o3d
import yaml
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View, pixel_grid
from fissura.formats.colmap import read_views
from fissura.formats.images import read_photo
from fissura.formats.polylines import read_polylines
from fissura.formats.store import load
from fissura.frame import Similarity
from fissura.polylines import distances_along
from fissura.raycast import Caster
from fissura.surface import Mesh
from fissura.synthetic.pier import MARKER_MM
from fissura.synthetic.scene import Scene
from fissura.workflow import ROOT

MARKER_SCALE = {"markers": {"size_mm": MARKER_MM}}


def snakemake(folder: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "snakemake", "--cores", "all", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run_project(
    folder: Path, config: dict[str, Any], *arguments: str, root: Path = ROOT
) -> subprocess.CompletedProcess[str]:
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "config.yaml"
    file.write_text(yaml.safe_dump(config))
    return snakemake(root, *arguments, "-s", root / "Snakefile", "-d", folder, "--configfile", file)


def planned_rules(run: subprocess.CompletedProcess[str]) -> set[str]:
    assert run.returncode == 0, run.stdout
    return set(re.findall(r"^ *(?:local)?rule (\w+):", run.stdout, re.MULTILINE)) - {"all"}


class Job(NamedTuple):
    rule: str
    seconds: float  # with the start
    cores: float  # that it kept busy
    threads: int
    megabytes: float
    asked: float


def jobs_of(folder: Path) -> list[Job]:
    """From the last line of each log, in the order in which they ended."""
    jobs = []
    for log in sorted((folder / "logs").rglob("*.log"), key=lambda path: path.stat().st_mtime):
        (line,) = re.findall(r"^Took .*", log.read_text(errors="replace"), re.MULTILINE)
        took, busy, threads, start, peak, asked = map(float, re.findall(r"\d[\d.]*", line))
        jobs.append(Job(log.stem, took + start, busy / max(took, 1), int(threads), peak, asked))
    return jobs


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fit_to(views: list[View], true: dict[str, NDArray]) -> tuple[Similarity, float]:
    """The similarity from the views' frame to the true centres', and its RMS error in mm."""
    found, wanted = np.swapaxes([(view.centre, true[view.name]) for view in views], 0, 1)
    fit = Similarity.fit(found, wanted)
    return fit, 1000 * float(np.sqrt(((fit(found) - wanted) ** 2).sum(1).mean()))


def centres(views: list[View]) -> dict[str, NDArray]:
    return {view.name: view.centre for view in views}


def fountain_centres(folder: Path) -> dict[str, NDArray]:
    files = (folder / "gt_dense_cameras").glob("*.camera")
    return {path.stem: np.loadtxt(path, skiprows=7, max_rows=1) for path in files}


def _distances(mesh: Mesh, points: NDArray) -> NDArray:
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.vertices.astype(np.float32), mesh.triangles.astype(np.uint32))
    return scene.compute_distance(points.astype(np.float32)).numpy()


def surface_shares(found: Mesh, true: Mesh, views: list[View]) -> tuple[float, float]:
    """Within two ground pixels: the share of the seen truth that was found, and the reverse.

    Seen is what any true camera shows. The ground pixel is the finest among those that do.
    """
    caster, cube = Caster(true), 0.005
    points, pixels = [], []
    for view in views:
        rays = view.rays(pixel_grid(*(np.linspace(0, side, 300) for side in view.lens.size)))
        distance = caster.cast(view.centre, rays).distance
        points.append(view.centre + rays[distance < np.inf] * distance[distance < np.inf, None])
        pixels.append(view.local(points[-1])[:, 2] / view.lens.focal_px)
    order = np.argsort(np.concatenate(pixels))
    point, pixel = np.concatenate(points)[order], np.concatenate(pixels)[order]
    even = np.unique(np.floor(point / cube + 0.5), axis=0, return_index=True)[1]
    point, pixel = point[even], pixel[even]
    complete = _distances(found, point) < 2 * pixel
    accurate = _distances(true, found.vertices) < 2 * pixel[KDTree(point).query(found.vertices)[1]]
    return float(complete.mean()), float(accurate.mean())


def generated_figures(folder: Path, name: str, scene: Scene) -> dict[str, float]:
    """Figures of a finished example. An error is that of the worst defect, matched by place."""
    results, work = (folder / top / "surveys" / name for top in ("results", "work"))
    true_views = read_views(folder / "work/examples" / name / "truth/cameras")
    from_work, rms_mm = fit_to(read_views(work / "cameras"), centres(true_views))
    from_results = fit_to(read_views(results / "cameras"), centres(true_views))[0]
    mesh = load(work / "surface.pkl").mesh
    shares = surface_shares(Mesh(from_work(mesh.vertices), mesh.triangles), scene.mesh, true_views)
    figures = {"cameras_mm": rms_mm, "scale_error": abs(from_results.scale - 1)}
    figures["surface_found"], figures["surface_right"] = shares
    for row in read_table(results / "evaluation.csv"):
        if row["tolerance_m"] == "0.01":
            figures[f"iou_{row['class']}"] = float(row["iou"])

    rows = read_table(results / "defects.csv")
    figures["extra_defects"] = len(rows) - len(scene.defects)
    for defect in scene.defects:
        index = KDTree(np.concatenate(defect.polylines))
        row = min(
            (row for row in rows if row["class"] == defect.kind),
            key=lambda row: index.query(from_results(np.array([float(row[a]) for a in "xyz"])))[0],
            default={},
        )
        true = {f"area_{defect.kind}": ("area_m2", defect.area_m2)}
        if defect.widths_mm:
            length = sum(distances_along(line)[-1] for line in defect.polylines)
            width = np.concatenate(defect.widths_mm).mean()
            true = {"length": ("length_m", length), "mean_width": ("mean_width_mm", width)}
        for figure, (column, value) in true.items():
            error = abs(float(row.get(column) or 0) / (value or np.nan) - 1)
            figures[f"{figure}_error"] = max(figures.get(f"{figure}_error", 0), error)
    return figures


def spall_iou(results: Path, survey: Path) -> float:
    """The spalls' 3D outlines, projected into the photo that the makers labelled."""
    view = next(view for view in read_views(results / "cameras") if view.name == "108.jpg")
    true = read_photo(survey / "reference/108_spall_mask.png", grey=True) > 0
    found = np.zeros(true.shape, np.uint8)
    for rings in read_polylines(results / "spalling.obj"):
        cv2.fillPoly(found, [view.project(ring).astype(np.int32) for ring in rings], 1)
    return float((true & (found > 0)).sum() / (true | (found > 0)).sum())
