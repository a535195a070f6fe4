"""A change reruns what depends on it, and nothing else."""

import os
import re
import shutil

import pytest

from figures import MARKER_SCALE, planned_rules, read_table, run_project
from fissura.workflow import ROOT
from fissura.workflow.fingerprints import sources

FINAL = {"write_register", "write_cloud", "write_report"}
AFTER_COLORIZING = FINAL | {"cluster_points", "contract_cracks", "outline_areas", "measure_widths"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small):
    folder = tmp_path_factory.mktemp("finished")
    (folder / "photos").mkdir()
    for view in small.views[4:8]:
        shutil.copy(small.photos / view.name, folder / "photos")
    run = run_project(folder, {"surveys": {"a": {"photos": "photos"}}})
    assert run.returncode == 0, run.stdout
    return folder


def planned(folder, root=ROOT, **settings):
    run = run_project(folder, {"surveys": {"a": {"photos": "photos", **settings}}}, "-n", root=root)
    return planned_rules(run)


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ({}, set()),
        ({"width": {"step_mm": 10}}, set()),
        ({"width": {"step_mm": 5}}, FINAL | {"measure_widths"}),
        ({"sensitivity": {"crack": 0.7}}, AFTER_COLORIZING | {"colorize_points"}),
        ({"scale": MARKER_SCALE}, FINAL | {"fit_scale", "measure_widths"}),
        ({"colorization": {"weighting": "paper"}}, AFTER_COLORIZING | {"colorize_points"}),
    ],
)
def test_a_setting(finished, settings, rules):
    assert planned(finished, **settings) == rules


def test_own_labels_leave_the_geometry_alone(finished, small):
    rules = planned(finished, labels=str(small.truth / "labels"))
    assert rules == AFTER_COLORIZING | {"check_survey", "import_labels", "colorize_points"}


def test_a_photo_with_an_older_date_counts_but_a_stray_file_does_not(finished):
    (finished / "photos/Thumbs.db").touch()
    assert not planned(finished)
    photo = finished / "photos/pier_05.jpg"
    date = photo.stat().st_mtime_ns
    os.utime(photo, (0, 0))
    rules = planned(finished)
    os.utime(photo, ns=(date, date))
    assert {"reconstruct_cameras", "segment_photos", "write_report"} <= rules


def test_the_code_of_a_stage(tmp_path, small):
    checkout = tmp_path / "checkout"
    for name in ("lib", "rules", "scripts", "envs", "config"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "Snakefile", checkout)
    given = {
        "photos": str(small.photos),
        **{key: str(small.truth / key) for key in ("cameras", "labels")},
        "surface": str(small.truth / "surface.ply"),
    }
    run = run_project(tmp_path / "a", {"surveys": {"a": given}}, root=checkout)
    assert run.returncode == 0, run.stdout
    for file, rules in (
        ("report/survey.html.j2", {"write_report"}),
        ("survey/outline.py", FINAL | {"outline_areas"}),
    ):
        with (checkout / "lib/fissura" / file).open("a") as source:
            source.write("# edited\n")
        assert planned(tmp_path / "a", checkout, **given) == rules


def test_fingerprints_can_follow_every_import():
    scripts = list((ROOT / "scripts").glob("*.py"))
    reached = set().union(*map(sources, scripts))
    for path in reached:
        assert not re.search(r"^\s*(import fissura|from \.)", path.read_text(), re.MULTILINE), path
    assert {
        path for part in ("survey", "ct") for path in ROOT.glob(f"lib/fissura/{part}/[a-z]*.py")
    } <= reached


def test_every_rule_has_a_log_resources_and_its_own_script():
    text = "".join(path.read_text() for path in (ROOT / "rules").glob("*.smk"))
    rules = dict(re.findall(r"^rule (\w+):\n((?: .*\n)+)", text, re.MULTILINE))
    assert set(rules) == {path.stem for path in (ROOT / "scripts").glob("*.py")}
    for name, body in rules.items():
        for part in (
            f"{name}.log",
            "threads:",
            "mem_mb=",
            "runtime=",
            f'code("{name}")',
            f"{name}.py",
        ):
            assert part in body, name


def test_without_a_scale_cracks_have_samples_but_no_millimetres(finished):
    results = finished / "results/surveys/a"
    assert {row["width_mm"] for row in read_table(results / "widths.csv")} == {""}
    assert {row["length_m"] for row in read_table(results / "defects.csv")} == {""}


def test_results_without_their_records_do_not_pass_as_current(finished, tmp_path):
    shutil.copytree(finished, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))
    run = run_project(tmp_path / "copy", {"surveys": {"a": {"photos": "photos"}}}, "-n")
    assert run.returncode
    assert "without .snakemake/" in run.stdout
