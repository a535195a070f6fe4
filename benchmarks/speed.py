"""Rewrites the tables of docs/performance.md. Arguments: the names of the tables, or none for all.

Fissura's kernels are compiled before they are timed, as they are from a user's second run on.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pycolmap
import shapely
from alphashape import alphashape
from sklearn.cluster import DBSCAN

from figures import centres, fit_to, fountain_centres
from fissura.config import Colorization, Example, Reconstruction, Stereo
from fissura.formats.colmap import read_views, views_of
from fissura.formats.folders import label_name
from fissura.formats.images import read_labels
from fissura.formats.photos import read_album
from fissura.o3d import o3d
from fissura.polylines import distances_along
from fissura.probabilities import Probabilities
from fissura.report.page import significant
from fissura.surface import Surface
from fissura.survey.centre_line import centre_lines
from fissura.survey.colorize import colorize
from fissura.survey.dbscan import dbscan
from fissura.survey.fusion import fuse
from fissura.survey.outline import outline
from fissura.survey.reconstruction import reconstruct
from fissura.survey.stereo import depth_maps
from fissura.survey.unfolding import Plane
from fissura.synthetic.damage import blob, crack_path
from fissura.synthetic.example import write_example
from fissura.synthetic.points import band, filling
from fissura.workflow import ROOT
from large_report import large_report
from large_scan import ct_full_size, ct_large
from model_speed import image_model
from scan_speed import SCAN_BENCHMARKS
from survey_speed import (
    default_orientation,
    dry_run,
    given_inputs,
    growth,
    past_the_paper,
    photos_alone,
    rule_table,
)
from timing import PEERS_PYTHON, SEED, Row, timed

PIXEL = 0.0005


def _patch(count: int) -> np.ndarray:
    rng = np.random.default_rng(SEED)
    shape = shapely.Polygon(blob(rng, np.zeros(2), np.array([1.4, 1])))
    return filling(rng, shape, np.sqrt(shape.area / count)) * PIXEL / np.sqrt(shape.area / count)


def colorization(scratch: Path) -> Iterator[Row]:
    scene = write_example(Example(seed=SEED, photo_width_px=2304), scratch / "photos", scratch)
    views = read_views(scratch / "cameras")
    labels = {
        v.name: read_labels(scratch / "labels" / label_name(v.name), v.lens.size) for v in views
    }
    marks = {name: Probabilities.from_labels(codes) for name, codes in labels.items()}
    mesh = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(scene.mesh.vertices),
        o3d.utility.Vector3iVector(scene.mesh.triangles),
    )
    for count in (250_000, 1_000_000, 2_000_000):
        cloud = mesh.sample_points_uniformly(count, use_triangle_normal=True)
        surface = Surface(
            np.array(cloud.points), np.array(cloud.normals, np.float32), scene.mesh, 0
        )
        ours = timed(colorize, surface, views, marks.__getitem__, Colorization(), repeats=3)[0]
        peer = sum(timed(cloud.hidden_point_removal, view.centre, 1000)[0] for view in views)
        work = f"Colorization, {count / 1e6:g} M points, {len(views)} photos of 4 MP"
        yield (
            work,
            "Open3D's hidden point removal alone",
            peer,
            ours,
            "ours includes the damage points",
        )


def clustering(scratch: Path) -> Iterator[Row]:
    for count in (10_000, 60_000, 240_000):
        points, radius = _patch(count), 8 * PIXEL
        cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
        peers = {
            "scikit-learn": timed(DBSCAN(radius, min_samples=8, n_jobs=-1).fit, points)[0],
            "Open3D": timed(cloud.cluster_dbscan, radius, 8)[0],
        }
        ours = timed(dbscan, points, radius, 8, repeats=5)[0]
        faster = min(peers, key=peers.__getitem__)
        yield (
            f"Clustering, {count // 1000} k points",
            f"{faster}, the faster",
            peers[faster],
            ours,
            "",
        )


def contraction(scratch: Path) -> Iterator[Row]:
    for length in (0.25, 1.0, 3.0):
        rng = np.random.default_rng(SEED)
        path = crack_path(rng, np.zeros(2), np.array([length, 0]), 0.01, 0.2)
        points = band(rng, [path], 10 * PIXEL, PIXEL)
        points[:, 2] += rng.normal(0, 0.1 * PIXEL, len(points))
        np.save(scratch / "crack.npy", points)
        command = [
            PEERS_PYTHON,
            ROOT / "benchmarks/skeletor.py",
            scratch / "crack.npy",
        ]
        peer = float(subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[-1])
        ours, lines = timed(centre_lines, points, PIXEL, repeats=3)
        error = sum(distances_along(line)[-1] for line in lines) / distances_along(path)[-1] - 1
        work = f"Centre line, {length:g} m, {len(points) // 1000} k points"
        yield work, "pc-skeletor's contraction alone", peer, ours, f"length {error:+.1%}"


def _outline(points: np.ndarray, radius: float) -> tuple[list[np.ndarray], float]:
    rings, shape = outline(points, np.empty((0, 3)), Plane.through(points), radius)
    return rings, shape.area


def outlines(scratch: Path) -> Iterator[Row]:
    for count in (15_000, 60_000, 240_000):
        points, radius = _patch(count), 8 * PIXEL
        peer, shape = timed(alphashape, points[:, :2], 1 / radius)
        ours, (_, area) = timed(_outline, points, radius, repeats=3)
        remark = f"area {area / shape.area - 1:+.1%}"
        yield f"Outline, {count // 1000} k points", "alphashape on all points", peer, ours, remark


def _surface(model: pycolmap.Reconstruction, photos: Path) -> Surface:
    maps = list(depth_maps(model, photos, Stereo()))
    return fuse(maps.__getitem__, len(maps))


def orientation(scratch: Path) -> Iterator[Row]:
    surveys = {}
    for width in (1600, 2304):
        folder = scratch / str(width)
        write_example(Example(seed=SEED, photo_width_px=width), folder / "photos", folder)
        name = f"16 generated photos of {width**2 * 0.75e-6:.0f} MP"
        surveys[name] = folder / "photos", centres(read_views(folder / "cameras"))
    if data := os.environ.get("FISSURA_DATA"):
        fountain = Path(data, "surveys/fountain_p11")
        surveys["11 real photos of 6 MP"] = fountain / "images", fountain_centres(fountain)
    for name, (photos, true) in surveys.items():
        peer, theirs = timed(default_orientation, photos)
        ours, (model, _) = timed(
            partial(reconstruct, settings=Reconstruction()), read_album(photos)
        )
        errors = [fit_to(views_of(m), true)[1] for m in (model, theirs)]
        remark = "cameras off by {:.2f} mm, against {:.2f}".format(*errors)
        yield f"Orientation, {name}", "pycolmap's defaults", peer, ours, remark
        yield (
            f"Surface, {name}",
            "that orientation",
            peer,
            timed(_surface, model, photos, repeats=3)[0],
            "",
        )


def _rows(*benchmarks: Callable[[Path], Iterable[Any]]) -> Iterator[Any]:
    for benchmark in benchmarks:
        with TemporaryDirectory() as directory:
            yield from benchmark(Path(directory))


def _beside_peers(*benchmarks: Callable[[Path], Iterable[Row]]) -> Iterator[tuple[str, ...]]:
    yield "Work", "Peer", "Peer, s", "Fissura, s", "Ratio", ""
    yield "---", "---", "--:", "--:", "--:", "---"
    for work, peer, theirs, ours, remark in _rows(*benchmarks):
        times = (significant(seconds) for seconds in (theirs, ours))
        yield work, peer, *times, f"{theirs / ours:.{1 + (theirs < 2 * ours)}f}", remark


def _alone(benchmark: Callable[[Path], Iterable[Any]], *head: str) -> Iterator[tuple[str, ...]]:
    yield from (head, ("--:",) * len(head))
    yield from _rows(benchmark)


# Each is made as it is read. The table of rules is that of the two before it.
TABLES = {
    "surveys": _beside_peers(given_inputs, photos_alone, past_the_paper),
    "growth": _alone(
        growth,
        "Photos oriented",
        "Run, s",
        "Of that, orienting, s",
        "Largest other job, GB",
        "`work/` over the photos",
        "Defects",
    ),
    "rules": rule_table(),
    "dry_run": _alone(dry_run, "Photos", "Dry run, s"),
    "report": _alone(
        large_report, "Defects", "Written in, s", "MB", "Opens in, s", "With its 3D view, s"
    ),
    "stages": _beside_peers(colorization, clustering, contraction, outlines, orientation),
    "image_model": _beside_peers(image_model),
    "ct_methods": _beside_peers(*SCAN_BENCHMARKS),
    "scans": _beside_peers(ct_large, ct_full_size),
}
PAGE = ROOT / "docs/performance.md"

if __name__ == "__main__":
    pycolmap.logging.minloglevel = 2
    for name in sys.argv[1:] or TABLES:
        lines = [f"<!-- {name} -->", ""]
        for cells in TABLES[name]:
            lines.append(f"| {' | '.join(cells)} |")
            print(lines[-1], flush=True)
        before, after = re.split(rf"<!-- {name} -->\n\n(?:\|.*\n)*", PAGE.read_text("utf-8"))
        PAGE.write_text(before + "\n".join([*lines, after]), "utf-8")
