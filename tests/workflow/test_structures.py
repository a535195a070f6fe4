"""Measures from faulty labels, cameras and points."""

import laspy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from figures import read_table, run_project
from fissura.formats.store import load
from fissura.frame import Similarity
from fissura.synthetic.field_work import write_field_work
from fissura.synthetic.structures import structure
from measures import greatest_change, judged, survey_of, write_moved

MOVE = Similarity(1000, Rotation.from_rotvec([1, 2, 0.5]).as_matrix(), np.array([500, -900, 40]))


@pytest.fixture(scope="module")
def made():
    return structure(4, "niche", 0.5)


@pytest.fixture(scope="module")
def project(tmp_path_factory, made):
    folder = tmp_path_factory.mktemp("structure")
    write_field_work(made, 4, folder / "a")
    write_moved(folder / "a", folder / "moved", MOVE)
    write_moved(folder / "a", folder / "reordered", Similarity())
    surveys = {name: survey_of(folder / name) for name in ("a", "reordered")}
    surveys["moved"] = survey_of(folder / "moved", "mm")
    targets = [
        "results/surveys/a/report.html",
        *(f"work/surveys/{n}/register.pkl" for n in surveys),
    ]
    run = run_project(folder, {"surveys": surveys}, *targets)
    assert run.returncode == 0, run.stdout
    return folder


def register(project, name):
    return load(project / "work/surveys" / name / "register.pkl")


def test_the_measures(project, made):
    figures = judged(register(project, "a"), made.scene.defects, made.pixel)
    mean = {key: np.mean(values) for key, values in figures.items()}
    assert min(value for key, value in mean.items() if key.startswith("iou")) >= 0.97, mean
    assert min(value for key, value in mean.items() if key.startswith("ap50")) >= 0.95, mean
    assert max(mean["length_error"], mean["area_error"]) <= 0.03, mean
    assert max(mean["depth_error"], mean["volume_error"]) <= 0.1, mean
    assert mean["width_error_px"] <= 0.15, mean
    assert mean["sigma_px"] < 0.4, mean
    assert min(mean["length_with_width"], mean["within_two_sigma"]) >= 0.9, mean


def test_the_frame_and_the_order_of_the_photos_do_not_matter(project):
    own = register(project, "a")
    assert greatest_change(own, register(project, "moved"), MOVE) < 0.01
    assert greatest_change(own, register(project, "reordered"), Similarity()) < 1e-6


def test_the_files_hold_the_measures(project):
    results = project / "results/surveys/a"
    rows = read_table(results / "defects.csv")
    directions = sorted(float(r["direction_deg"]) for r in rows if r["branches"] == "1")
    assert directions[0] > 80  # the three that do not branch run across
    assert all(r["max_depth_mm"] and r["volume_m3"] for r in rows if r["class"] == "spalling")
    widths = read_table(results / "widths.csv")
    assert all(bool(row["width_mm"]) == bool(row["width_sigma_mm"]) for row in widths)


def test_coverage(project):
    cloud = laspy.read(project / "results/surveys/a/cloud.laz")
    seen = np.array(cloud["views"]) > 0
    pixel, thinnest = (np.array(cloud[key]) for key in ("ground_pixel_mm", "thinnest_crack_mm"))
    assert (np.isnan(pixel) == ~seen).all()
    assert np.median(pixel[seen]) == pytest.approx(0.5, rel=0.15)
    assert 0.45 < np.median(thinnest[seen]) < 0.65
    assert (cloud["defect"][np.array(cloud["label"]) == 1] > 0).mean() > 0.9
    assert "Ground pixel size<dd>0.4" in (project / "results/surveys/a/report.html").read_text()
