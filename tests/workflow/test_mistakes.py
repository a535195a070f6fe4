import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from figures import run_project, snakemake
from fissura.workflow import ROOT


def last_words(run):
    assert run.returncode != 0
    assert "Traceback" not in run.stdout, run.stdout
    return [line for line in run.stdout.splitlines() if line.startswith("Cannot go on")][-1]


@pytest.mark.parametrize(
    ("survey", "message"),
    [
        ({"photos": "photos", "scael": {}}, "nearest known key is 'scale'"),
        ({"photos": "empty"}, "empty holds no photos"),
        ({"photos": "nowhere"}, "there is no folder nowhere"),
        ({"photos": "photos", "labels": "empty"}, "lacks 16 label image"),
        (
            {"photos": "photos", "labels": "results/surveys/a/labels"},
            "which the workflow overwrites",
        ),
        ({"photos": "."}, "would write among your files"),
    ],
)
def test_a_mistake_stops_the_run_before_any_job(tmp_path, small, survey, message):
    for name in ("empty", "results/surveys/a/labels"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "photos").symlink_to(small.photos)
    assert message in last_words(run_project(tmp_path, {"surveys": {"a": survey}}))
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize(
    ("numbers", "message"), [(["01"], "holds only one photo"), (["01", "16"], "do not overlap")]
)
def test_photos_that_give_no_3d(tmp_path, small, numbers, message):
    (tmp_path / "mine").mkdir()
    for number in numbers:
        shutil.copy(small.photos / f"pier_{number}.jpg", tmp_path / "mine")
    words = last_words(run_project(tmp_path, {"surveys": {"a": {"photos": "mine"}}}))
    assert message in words
    assert "mine" in words


def test_init_starts_a_project_and_overwrites_none(tmp_path, small):
    (photos := tmp_path / 'Süd: "1" #2').mkdir()
    shutil.copy(small.photos / "pier_01.jpg", photos)
    command = [
        Path(sys.executable).with_name("fissura"),
        "init",
        tmp_path / "new",
        "--photos",
        photos,
    ]
    subprocess.run(command, check=True)
    assert "results/surveys/survey/report.html" in snakemake(tmp_path / "new", "-n").stdout
    assert "already exists" in subprocess.run(command, capture_output=True, text=True).stderr


def test_a_repeated_key_is_named(tmp_path, small):
    survey = f"  a: {{photos: '{small.photos}'}}\n"
    (tmp_path / "config.yaml").write_text("surveys:\n" + 2 * survey)
    run = snakemake(tmp_path, "-s", ROOT / "Snakefile", "--configfile", "config.yaml")
    assert "line 3: 'a' is given twice" in last_words(run)
