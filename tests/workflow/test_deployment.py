"""The workflow outside its checkout: as a module, from a wheel, and on a cluster."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from figures import jobs_of, planned_rules, read_table, run_project, snakemake
from fissura.workflow import ROOT

PROFILES, SCAN = ROOT / "config/profiles", {"example": {"size": 48}, "methods": ["sheet"]}
MODULE = """\
from fissura.workflow import ROOT

module fissura:
    snakefile: str(ROOT / "Snakefile")
    config: {config}

use rule * from fissura as fissura_*
"""


def apart(name):
    return pytest.mark.skipif(
        not os.environ.get(f"FISSURA_{name.upper()}"), reason=f"make test-{name}"
    )


def test_it_runs_as_a_module(tmp_path, small):
    given = {key: str(small.truth / key) for key in ("cameras", "labels")} | {
        "photos": str(small.photos)
    }
    (tmp_path / "Snakefile").write_text(MODULE.format(config={"surveys": {"a": given}}))
    assert {"fissura_write_pdf", "fissura_fuse_surface"} <= planned_rules(
        snakemake(tmp_path, "fissura_exports", "-n")
    )
    assert planned_rules(snakemake(tmp_path, "fissura_labels")) >= {"fissura_import_labels"}
    assert len(list(tmp_path.glob("results/surveys/a/labels/*.png"))) == 16


def test_memory_and_time_follow_the_input_and_a_gpu_is_asked_for_only_if_set(tmp_path, small):
    def asked(photos, **more):
        text = run_project(
            tmp_path, {"surveys": {"a": {"photos": str(photos)}}, **more}, "-n"
        ).stdout
        jobs = re.findall(r"^ *rule (\w+):.*?resources: (.*?)\n", text, re.MULTILINE | re.DOTALL)
        return {
            rule: {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", line)} for rule, line in jobs
        }

    (tmp_path / "many").mkdir()
    for number in range(300):
        (tmp_path / f"many/{number}.jpg").symlink_to(small.photos / "pier_01.jpg")
    few, many = asked(small.photos), asked(tmp_path / "many", gpu=True)
    for key in ("mem_mb", "runtime"):
        assert many["reconstruct_cameras"][key] > 1.5 * few["reconstruct_cameras"][key]
    assert not any(own.get("gpu") for own in few.values())
    assert {rule for rule, own in many.items() if own.get("gpu")} == {"segment_part"}


def test_the_generic_profile_groups_jobs_and_asks_for_more_on_a_retry(tmp_path):
    submit = tmp_path / "submit"  # a scheduler whose first job dies
    submit.write_text(
        f'echo "$1 $2" >> {tmp_path}/asked\n'
        f'[ "$(wc -l < {tmp_path}/asked)" = 1 ] && sed -i "s/-m snakemake/-m nothing/" "$3"\n'
        'sh "$3" > /dev/null 2>&1; echo 1\n'
    )
    command = f"sh {submit} {{resources.mem_mb}} {{resources.runtime}}"
    options = "--profile", str(PROFILES / "generic"), "--cluster-generic-submit-cmd", command
    run = run_project(
        tmp_path, {"scans": {"a": SCAN}}, *options, "--seconds-between-status-checks", "1"
    )
    assert run.returncode == 0, run.stdout
    first, second, *rest = (
        [*map(int, line.split())] for line in (tmp_path / "asked").read_text().splitlines()
    )
    assert second == [2 * amount for amount in first]
    assert 1 + len(rest) < len(jobs_of(tmp_path))
    assert read_table(tmp_path / "results/scans/a/evaluation.csv")


def test_a_missing_system_library_is_named_with_its_package(tmp_path):
    (tmp_path / "open3d.py").write_text(
        "raise OSError('libGL.so.1: cannot open shared object file')"
    )
    command = [sys.executable, "-c", "import fissura.raycast"]
    assert "libgl1" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr


def _check(*command, cwd=None, **variables):
    """Without this checkout on the path."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables
    run = subprocess.run(command, cwd=cwd, env=environment, text=True, capture_output=True)
    assert run.returncode == 0, run.stdout + run.stderr


@apart("install")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_runs_a_survey_and_a_scan(tmp_path, small, source):
    _check(sys.executable, "-m", "venv", tmp_path / "env")
    tools, package = tmp_path / "env/bin", f"fissura[exports] @ git+file://localhost{ROOT}"
    if source == "wheel":
        _check(tools / "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
        (wheel,) = tmp_path.glob("*.whl")
        assert (
            "fissura/pipeline/config/profiles/slurm/config.yaml"
            in zipfile.ZipFile(wheel).namelist()
        )
        package = f"{wheel}[exports]"
    _check(tools / "pip", "install", package)
    run_project(tmp_path / "scan", {"scans": {"a": SCAN}}, "work/scans/a/example/volume.tif")
    volume, project = tmp_path / "scan/work/scans/a/example/volume.tif", tmp_path / "project"
    _check(tools / "fissura", "init", project, "--photos", small.photos, "--volume", volume)
    snake = [tools / "snakemake", "--cores", "2", "project", "exports"]
    if source == "wheel" and shutil.which("unshare"):  # read-only, and without a network
        mount = f'mount --bind -o ro {tools.parent} {tools.parent} && exec "$@"'
        snake = ["unshare", "--map-root-user", "--mount", "--net", "sh", "-c", mount, "sh", *snake]
    _check(*snake, cwd=project)
    assert len(read_table(project / "results/surveys/survey/defects.csv")) >= 6
    assert (project / "results/surveys/survey/report.pdf").exists()
    assert (project / "results/scans/scan/report.html").exists()


@apart("install")
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_it_runs_in_its_conda_environment(tmp_path, small):
    config = {"surveys": {"a": {"photos": str(small.photos)}}, "scans": {"a": SCAN}}
    run = run_project(tmp_path, config, "all", "exports", "--software-deployment-method", "conda")
    assert run.returncode == 0, run.stdout
    assert "Activating conda environment" in run.stdout
    assert len(read_table(tmp_path / "results/surveys/a/defects.csv")) >= 6


@apart("cluster")
def test_slurm_gives_the_local_results_within_the_memory_asked_for(tmp_path):
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    config["surveys"]["pier"]["photos_per_job"] = 8
    slurm = (
        "--profile",
        str(PROFILES / "slurm"),
        "--slurm-no-account",
        "--slurm-status-command",
        "squeue",
    )
    quick = "--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"
    cores = "--cores", str(os.cpu_count())
    for name, options in (("local", ()), ("slurm", (*slurm, *quick, *cores))):
        run = run_project(tmp_path / name, config, "all", "exports", *options)
        assert run.returncode == 0, run.stdout
    jobs = jobs_of(tmp_path / "slurm")
    assert 0 < run.stdout.count("has been submitted with SLURM jobid") < len(jobs) - 10
    assert not [job for job in jobs if job.megabytes > job.asked]
    for name in ("scans/core/auto/cracks.csv", "scans/core/evaluation.csv"):
        assert read_table(tmp_path / "slurm/results" / name) == read_table(
            tmp_path / "local/results" / name
        )
    # Orientation on several threads does not repeat to the last digit.
    local, remote = (
        read_table(Path(tmp_path, n, "results/surveys/pier/defects.csv"))
        for n in ("local", "slurm")
    )
    for here, there in zip(local, remote, strict=True):
        assert here["class"] == there["class"]
        for column in ("length_m", "mean_width_mm", "area_m2"):
            assert float(there[column] or 0) == pytest.approx(float(here[column] or 0), rel=0.03)
