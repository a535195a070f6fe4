"""A run that is killed, fails or loses a photo; and one that is spread over many jobs."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from figures import jobs_of, planned_rules, read_table, run_project
from fissura.formats.store import load, save
from fissura.workflow import ROOT

PARTS = {"find_features", "match_features", "segment_part", "colorize_part"}


def project(folder, small, numbers):
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    for number in numbers:
        shutil.copy(small.photos / small.views[number].name, folder / "photos")
    return folder


def killed_in(folder, rule):
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "2"]
    options = {
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "start_new_session": True,
    }
    run = subprocess.Popen([*command, "--configfile", "config.yaml"], cwd=folder, **options)
    while not any(folder.glob(rule)):
        assert run.poll() is None
        time.sleep(0.005)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()


def test_a_killed_run_is_finished_by_the_next_with_the_same_results(tmp_path, small):
    given = {key: str(small.truth / key) for key in ("cameras", "labels")}
    given |= {"photos": str(small.photos), "surface": str(small.truth / "surface.ply")}
    config, results = {"surveys": {"a": given | {"scale": {"unit": "m"}}}}, "results/surveys/a"
    assert run_project(tmp_path / "whole", config).returncode == 0
    run_project(folder := tmp_path / "killed", config, "-n")
    # Each is a file that its job writes well before its end.
    for begun in (
        f"{results}/labels/*.png",
        "logs/*/*/colorize_points.log",
        f"{results}/cloud.laz",
    ):
        killed_in(folder, begun)
    run = run_project(folder, config)
    assert run.returncode == 0, run.stdout
    for name in ("defects.csv", "widths.csv", "cloud.laz", "labels/pier_16.png"):
        assert (folder / results / name).read_bytes() == (
            tmp_path / "whole" / results / name
        ).read_bytes()


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a device that is full")
def test_a_full_disk_leaves_no_half_of_a_file(tmp_path):
    save(path := tmp_path / "a.pkl", np.zeros(3))
    (tmp_path / "a.pkl.part").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        save(path, np.ones(100_000))
    assert (list(tmp_path.iterdir()), load(path).tolist()) == ([path], [0, 0, 0])


@pytest.fixture(scope="module")
def spread(tmp_path_factory, small):
    """In two parts, beside a survey that fails."""
    folder = project(tmp_path_factory.mktemp("spread"), small, (4, 5, 6, 7, 13, 14))
    project(folder / "bad", small, [0])
    surveys = {"a": {"photos": "photos", "photos_per_job": 3}, "b": {"photos": "bad/photos"}}
    run = run_project(folder, {"surveys": surveys}, "--keep-going")
    assert run.returncode and "holds only one photo" in run.stdout
    shutil.rmtree(folder / "logs/surveys/b")
    return folder, {"surveys": {"a": surveys["a"]}}


def test_the_parts_give_a_whole_survey_within_what_they_asked_for(spread):
    folder, config = spread
    classes = [row["class"] for row in read_table(folder / "results/surveys/a/defects.csv")]
    assert (classes.count("spalling"), classes.count("exposed_rebar")) == (1, 1)
    jobs = jobs_of(folder)
    assert all([job.rule for job in jobs].count(rule) == 2 for rule in {*PARTS, "estimate_depths"})
    assert not [job for job in jobs if job.megabytes > job.asked or job.cores > job.threads + 0.3]
    assert "Segmenting 0 of 6" in (folder / "logs/surveys/a/segment_photos.log").read_text()
    assert not planned_rules(run_project(folder, config, "-n"))
    assert not list(folder.glob("work/surveys/a/parts/*"))


def test_the_settings_of_deleted_parts_still_count(spread):
    folder, config = spread
    for settings, wanted in (
        ({"stereo": {"neighbours": 2}}, {"estimate_depths", "colorize_part"}),
        ({"reconstruction": {"features": 900}}, PARTS - {"segment_part"} | {"estimate_depths"}),
    ):
        changed = {"surveys": {"a": config["surveys"]["a"] | settings}}
        assert (
            planned_rules(run_project(folder, changed, "-n")) & {*PARTS, "estimate_depths"}
            == wanted
        )


def test_only_new_photos_are_segmented_and_a_removed_one_leaves_no_label(spread, small):
    folder, config = spread
    project(folder, small, [15])
    (folder / "photos/pier_05.jpg").unlink()
    run = run_project(folder, config, "labels")
    assert sum(map(int, re.findall(r"Segmenting (\d+) of", run.stdout))) == 1
    labels = sorted(path.stem for path in (folder / "results/surveys/a/labels").glob("*.png"))
    assert labels == sorted(path.stem for path in (folder / "photos").iterdir())
    assert {"reconstruct_cameras", "write_report"} <= planned_rules(
        run_project(folder, config, "-n")
    )
