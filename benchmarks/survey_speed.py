"""Whole surveys through `snakemake`, from a cold work/."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import laspy
import numpy as np
import pycolmap

from figures import MARKER_SCALE, jobs_of, read_table, run_project
from fissura.config import Example
from fissura.formats.colmap import model_of, read_views, write_model
from fissura.formats.folders import files_in, find_photos
from fissura.formats.images import read_photo, write_jpeg
from fissura.formats.tables import POSITION_COLUMNS, write_table
from fissura.o3d import o3d
from fissura.parallel import for_each
from fissura.segmentation import DEFAULT_WEIGHTS
from fissura.segmentation.segmenters import opened
from fissura.synthetic.example import write_example
from fissura.synthetic.long_wall import LongWall
from timing import SEED, Row, timed

GIVEN = {"photos": "photos", "cameras": "cameras", "surface": "cloud.laz", "scale": {"unit": "m"}}
# Each rule's seconds and MB in the runs so far, for the table of rules.
RULES: dict[str, dict[str, tuple[float, float, float]]] = {}


def _bytes(folder: Path) -> int:
    return sum((folder / name).stat().st_size for name in files_in(folder))


def _run(folder: Path, survey: dict[str, Any], *targets: str) -> float:
    seconds, run = timed(run_project, folder, {"surveys": {"a": survey}}, *targets)
    if run.returncode:
        sys.exit(run.stdout)
    return seconds


def _remark(folder: Path, name: str, survey: dict[str, Any]) -> str:
    """Of the run so far. Then the exports are made too, and every job is recorded."""
    largest = max(job.megabytes for job in jobs_of(folder))
    defects = len(read_table(folder / "results/surveys/a/defects.csv"))
    sizes = _bytes(folder / "work") / _bytes(folder / survey["photos"])
    _run(folder, survey, "exports")
    RULES[name] = {}
    for job in jobs_of(folder):
        seconds, peak, share = RULES[name].get(job.rule, (0, 0, 0))
        RULES[name][job.rule] = (
            seconds + job.seconds,
            max(peak, job.megabytes),
            max(share, job.megabytes / job.asked),
        )
    used = f"{largest / 1000:.1f} GB in the largest job; `work/` is {sizes:.0f} times the photos"
    return f"{defects} defects; {used}"


def _write_cloud(path: Path, pieces: Iterator[np.ndarray]) -> None:
    header = laspy.LasHeader()
    header.scales = np.full(3, 1e-5)
    with laspy.open(path, "w", header=header) as file:
        for points in pieces:
            record = laspy.ScaleAwarePointRecord.zeros(len(points), header=header)
            record.x, record.y, record.z = points.T
            file.write_points(record)


def write_given_pier(folder: Path) -> Any:
    scene = write_example(Example(seed=SEED, photo_width_px=2304), folder / "photos", folder, 9)
    mesh = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(scene.mesh.vertices),
        o3d.utility.Vector3iVector(scene.mesh.triangles),
    )
    cloud = mesh.sample_points_uniformly(2_000_000)
    _write_cloud(folder / "cloud.laz", iter([np.asarray(cloud.points)]))
    return cloud


def given_inputs(scratch: Path) -> Iterator[Row]:
    cloud, survey = write_given_pier(scratch), GIVEN | {"labels": "labels"}
    views = read_views(scratch / "cameras")
    peer = sum(timed(cloud.hidden_point_removal, view.centre, 1000)[0] for view in views)
    ours = _run(scratch, survey)
    work = "Given cameras, labels and 2 M points; 18 photos of 4 MP"
    yield work, "Open3D's hidden point removal alone", peer, ours, _remark(scratch, "Given", survey)


def default_orientation(photos: Path) -> pycolmap.Reconstruction:
    with TemporaryDirectory() as scratch:
        database = Path(scratch, "features.db")
        pycolmap.extract_features(database, photos, find_photos(photos), pycolmap.CameraMode.SINGLE)
        pycolmap.match_exhaustive(database)
        return pycolmap.incremental_mapping(database, photos, scratch)[0]


def photos_alone(scratch: Path) -> Iterator[Row]:
    write_example(Example(seed=SEED), scratch / "photos", scratch / "truth")
    cases = {"Pier": ("16 generated photos of 2 MP", scratch / "photos", {"scale": MARKER_SCALE})}
    if data := os.environ.get("FISSURA_DATA"):
        cases["Fountain"] = "11 real photos of 6 MP", Path(data, "surveys/fountain_p11/images"), {}
    for name, (work, photos, more) in cases.items():
        survey = {"photos": str(photos), **more}
        peer, ours = timed(default_orientation, photos)[0], _run(scratch / name, survey)
        yield (
            f"{work} alone",
            "pycolmap's default orientation alone",
            peer,
            ours,
            _remark(scratch / name, name, survey),
        )


def write_wall(wall: LongWall, folder: Path) -> None:
    assert wall.texture.size  # before the threads each make it
    for_each(
        lambda v: write_jpeg(folder / "photos" / v.name, wall.photo(v), 92), wall.views, "Photos"
    )
    write_model(folder / "cameras", model_of(wall.views))
    write_table(
        folder / "positions.csv", POSITION_COLUMNS, ([v.name, *v.centre] for v in wall.views)
    )


def write_large_wall(folder: Path) -> None:
    write_wall(wall := LongWall(SEED, 28, 7360), folder)
    rng = np.random.default_rng(SEED)
    _write_cloud(
        folder / "cloud.laz",
        (
            rng.uniform(0, wall.size, (1_000_000, 3)) + rng.normal(0, 1e-4, (1_000_000, 3))
            for _ in range(36)
        ),
    )


def _decode_and_segment(photos: Path) -> None:
    paths = sorted(photos.iterdir())
    with opened(DEFAULT_WEIGHTS, None, len(paths)) as segmenter:
        for_each(lambda path: segmenter(read_photo(path)), paths, "Segmenting")


def past_the_paper(scratch: Path) -> Iterator[Row]:
    write_large_wall(scratch)
    peer, ours = timed(_decode_and_segment, scratch / "photos")[0], _run(scratch, GIVEN)
    work = "Given cameras and 36 M points; 28 photos of 36 MP"
    yield (
        work,
        "Decoding them and running the network",
        peer,
        ours,
        _remark(scratch, "36 MP", GIVEN),
    )


def growth(scratch: Path) -> Iterator[tuple[str, ...]]:
    survey = {"photos": "photos", "scale": {"positions": "positions.csv"}}
    for count in (50, 500):
        write_wall(LongWall(SEED, count, 1200), folder := scratch / str(count))
        seconds, jobs = _run(folder, survey), jobs_of(folder)
        adjusting = next(job for job in jobs if job.rule == "reconstruct_cameras")
        largest = max(job.megabytes for job in jobs if job is not adjusting)
        sizes = _bytes(folder / "work") / _bytes(folder / "photos")
        oriented = len(read_views(folder / "results/surveys/a/cameras"))
        cells = (
            f"{seconds:.0f}",
            f"{adjusting.seconds:.0f}",
            f"{largest / 1000:.2f}",
            f"{sizes:.1f}",
        )
        yield (
            f"{oriented} of {count}",
            *cells,
            _remark(folder, f"{count} photos", survey).split()[0],
        )


def dry_run(scratch: Path) -> Iterator[tuple[str, ...]]:
    for number in range(5000):
        write_jpeg(scratch / f"photos/{number}.jpg", np.zeros((8, 8, 3), np.uint8), 90)
    yield "5,000", f"{_run(scratch, {'photos': 'photos'}, '--dry-run'):.1f}"


def rule_table() -> Iterator[tuple[str, ...]]:
    """With its own head, as its columns are the runs that were made."""
    yield "Rule", *RULES, "Most of the memory asked for"
    yield "---", *["--:"] * (len(RULES) + 1)
    for rule in dict.fromkeys(rule for jobs in reversed(RULES.values()) for rule in jobs):
        own = [jobs.get(rule) for jobs in RULES.values()]
        cells = (f"{each[0]:.1f}, {each[1] / 1000:.1f}" if each else "" for each in own)
        yield f"`{rule}`", *cells, f"{max(each[2] for each in own if each):.0%}"
