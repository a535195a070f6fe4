"""An archive, and the change since it, on a generated wall in other light, cameras and frames."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from browser import opened
from change_accuracy import statuses
from figures import read_table, run_project
from fissura.change.alignment import COORDINATES, aligned
from fissura.change.comparison import compared
from fissura.change.epoch import Epoch
from fissura.errors import InputError
from fissura.formats.archive import read_archive, read_earlier
from fissura.formats.store import load
from fissura.synthetic.ageing import LENSES, visited, write_visit
from fissura.synthetic.field_work import walk

SEED = 8203


def survey(name, **more):
    files = {key: f"{name}/{key}" for key in ("photos", "cameras", "labels")}
    return files | {"surface": f"{name}/surface.ply", "scale": {"unit": "m"}, **more}


def archive(folder, *arguments):
    command = [Path(sys.executable).with_name("fissura"), "archive", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def epoch(folder):
    results, record = read_earlier(folder)
    return Epoch(results, record.album, record.sought)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The first visit leaves out the wall's right end. Its photos and work/ are then deleted."""
    folder, made = tmp_path_factory.mktemp("change"), visited(SEED, "wall", 0.5, 0, False)[0]
    views = [v for n, v in enumerate(walk(made, np.random.default_rng(0), LENSES[0])) if n % 8 < 4]
    frames = {"first": write_visit(made, SEED, 0, folder / "first", views)}
    run = run_project(folder, {"surveys": {"first": survey("first")}})
    assert run.returncode == 0, run.stdout
    assert archive(folder, "first", "signed").returncode == 0
    for name in ("work", "first/photos"):
        shutil.rmtree(folder / name)
    made, sites = visited(SEED, "wall", 0.5, 1, True)
    frames["aged"] = write_visit(made, SEED, 1, folder / "aged")
    run = run_project(folder, {"surveys": {"aged": survey("aged", previous="signed")}})
    assert run.returncode == 0, run.stdout
    results = folder / "results/surveys"
    return SimpleNamespace(folder=folder, results=results, frames=frames, sites=sites)


@pytest.fixture
def later(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return epoch(project.results / "aged")


def test_each_change_is_found_where_both_surveys_looked(project):
    seen = unseen = 0
    for site, rows in statuses(project.results, "aged", project.frames, project.sites):
        along, found = site.defect.polylines[0][:, 0], [row["status"] for row in rows]
        if along.max() < 0.73:
            seen += 1
            assert found == [site.fate if site.fate in ("new", "gone") else "grown"], site.fate
            changes = {"longer": ("length_change_m", 0.03), "wider": ("width_change_mm", 0.25)}
            if site.fate in changes:
                assert float(rows[0][changes[site.fate][0]]) == pytest.approx(
                    changes[site.fate][1], 0.3
                )
            assert ("merged" in rows[0]["remark"]) == (site.fate == "joined")
        elif along.min() > 0.9:
            unseen += 1
            assert found == ["not_observed"] * (site.fate != "gone")
    assert (seen, unseen) == (16, 4)


def test_the_alignment_is_as_good_as_it_says(project, later):
    fit, points = (
        aligned(epoch(project.folder / "signed"), later, ""),
        project.sites[0].defect.polylines[0],
    )
    error = np.linalg.norm(
        fit.forward(project.frames["first"](points)) - project.frames["aged"](points), axis=1
    )
    assert max(error.max() / 3, fit.error) < 0.5 * later.pixel


def test_the_report_shows_before_and_after(project):
    rows = read_table(project.results / "aged/changes.csv")
    history = load(project.folder / "work/surveys/aged/history.pkl")
    assert len(history.pictures) == sum(row["status"] in ("new", "grown", "gone") for row in rows)
    with opened(project.results / "aged/report.html") as page:
        assert page.locator(".pairs svg").count() == 2 * len(history.pictures)
        assert "with an error of 0." in page.inner_text("#change + p")


def test_what_a_model_missed_or_split_is_no_change(project, later):
    earlier = epoch(project.results / "aged")
    cracks = [each for each in earlier.defects if each.kind == "crack"]
    line, area = cracks[1].polylines[0], earlier.defects[-1]
    halves = line[: len(line) // 3], line[len(line) // 2 :]
    pieces = [replace(cracks[1], id=90 + n, polylines=[half]) for n, half in enumerate(halves)]
    earlier.defects = [d for d in earlier.defects if d not in (*cracks[:2], area)] + pieces
    found = compared(earlier, later, "")
    assert found.alignment.method == COORDINATES
    assert {c.id: c.status for c in found.changes if c.status != "unchanged"} == {
        area.id: "not_observed"
    }
    assert [c.previous_ids for c in found.changes if "merged" in c.remarks] == [(90, 91)]
    back = compared(later, earlier, "").changes
    assert {c.previous_ids[0] for c in back if c.status == "not_observed"} == {
        cracks[0].id,
        area.id,
    }
    assert {c.id for c in back if "split" in c.remarks} == {90, 91}
    assert not [c for c in back if c.status in ("new", "grown", "gone")]


def test_what_a_blurred_photo_hides_is_not_gone(project, later, tmp_path):
    earlier, spoilt = epoch(project.results / "aged"), {each.photo for each in later.defects[:5]}
    shutil.copytree(later.album.folder, tmp_path / "photos")
    for name in spoilt:
        path = str(tmp_path / "photos" / name)
        cv2.imwrite(path, cv2.GaussianBlur(cv2.imread(path), (0, 0), 8))
    later = Epoch(
        project.results / "aged", replace(later.album, folder=tmp_path / "photos"), later.sought
    )
    later.defects = [each for each in later.defects if each.photo not in spoilt]
    missing = [change.status for change in compared(earlier, later, "").changes if not change.id]
    assert len(missing) >= 5 and set(missing) == {"not_observed"}


def test_another_wall_at_the_same_coordinates_is_refused(project, later, tmp_path):
    other = epoch(project.results / "aged")
    write_visit(visited(SEED + 1, "wall", 0.5, 1, True)[0], SEED, 1, tmp_path)
    other.album = replace(other.album, folder=tmp_path / "photos")
    with pytest.raises(InputError, match="other does not show the same place"):
        aligned(other, later, "other")


def test_an_archive_is_never_rewritten_nor_read_if_it_was(project, tmp_path):
    assert "already exists" in archive(project.folder, "aged", "signed").stderr
    assert "which the workflow uses" in archive(project.folder, "aged", "results/kept").stderr
    assert "is gone or has changed" in archive(project.folder, "first", "again").stderr
    assert not [*project.folder.glob("again"), *project.folder.glob(".archiving*")]
    copy = shutil.copytree(
        project.folder / "signed", tmp_path / "copy", copy_function=shutil.copyfile
    )
    assert read_archive(copy)[1].name == "first"
    (copy / "results/defects.csv").write_text("id\n")
    with pytest.raises(InputError, match=r"defects\.csv is gone or has changed"):
        read_archive(copy)
    (copy / "archive.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="later version"):
        read_archive(copy)
