"""Scans, from their files to the report."""

import os
import re
import subprocess
import sys
from base64 import b64decode
from io import BytesIO

import nrrd
import numpy as np
import pytest
import tifffile
import trimesh
import yaml
from PIL import Image

from browser import opened
from figures import planned_rules, read_table, run_project, snakemake
from fissura.ct.evaluation import evaluate
from fissura.ct.measures import measure
from fissura.ct.methods import segment
from fissura.formats.volumes import open_volume
from fissura.scan_config import METHODS, PARAMETERS, preset
from fissura.synthetic.fractures import semi_synthetic

MADE = semi_synthetic(31, 64, 3, "orthogonal")
VOLUME, TRUTH = MADE.volume[:, :60, :50], MADE.truth[:, :60, :50]
PATCHES = {"patch": 40, "overlap": 8}
SCAN = {
    "volume": "core.tif",
    "truth": "truth.tif",
    "voxel_mm": [0.04, 0.02, 0.01],
    "methods": list(METHODS),
    "parameters": {"unet": PATCHES},
    "block": 40,
    "voxels_per_job": 100_000,
}


def files(folder, volume=VOLUME, truth=TRUTH):
    tifffile.imwrite(folder / "core.tif", volume)
    tifffile.imwrite(folder / "truth.tif", truth)
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = files(tmp_path_factory.mktemp("scan"), VOLUME.astype(np.uint16) * 200)
    planned_rules(run_project(folder, {"scans": {"a": SCAN}}))
    return folder


@pytest.mark.parametrize("method", METHODS)
def test_several_jobs_give_the_mask_of_the_whole_volume(finished, method):
    assert len(list((finished / "work/scans/a" / method).glob("*.zarr"))) == 2 - (method == "auto")
    expected = segment(VOLUME, preset(method, **(PATCHES if method == "unet" else {})))
    with open_volume(finished / "results/scans/a" / method / "mask.tif") as mask:
        np.testing.assert_array_equal(mask.whole(), 255 * expected)
        assert mask.voxel_mm == pytest.approx(SCAN["voxel_mm"])
    rows = [
        r for r in read_table(finished / "results/scans/a/evaluation.csv") if r["method"] == method
    ]
    assert list(rows[0]) == ["method", "tolerance", "precision", "recall", "f1"]
    assert [tuple(map(float, list(r.values())[1:])) for r in rows] == [
        score.row() for score in evaluate(expected, TRUTH)
    ]
    assert f"<td>{expected.sum():,}</td>" in (finished / "results/scans/a/report.html").read_text()


def test_the_files_agree_with_each_other_and_with_the_library(finished):
    results, sides = finished / "results/scans/a/sheet", SCAN["voxel_mm"]
    mask, ids, aperture = (
        tifffile.imread(results / f"{n}.tif") for n in ("mask", "ids", "aperture")
    )
    np.testing.assert_array_equal([ids > 0, aperture > 0], [mask > 0] * 2)
    rows, cracks = read_table(results / "cracks.csv"), measure(mask, sides)
    assert [int(row["voxels"]) for row in rows] == np.bincount(ids.ravel())[1:].tolist()
    areas = [float(row["area_mm2"]) for row in rows]
    assert areas == pytest.approx(cracks.area, 1e-5)
    assert areas[0] == pytest.approx(np.prod(sides) * np.sum(1 / aperture[ids == 1]), 1e-4)
    bins = read_table(results / "apertures.csv")
    assert sum(float(row["area_mm2"]) for row in bins) == pytest.approx(sum(areas), 1e-4)
    (specimen,) = read_table(results / "specimen.csv")
    density = sum(areas) / mask.size / np.prod(sides)
    assert float(specimen["crack_density_per_mm"]) == pytest.approx(density, 0.02)
    bounds = trimesh.load(results / "cracks.ply").bounds[:, ::-1] / sides
    voxels = np.argwhere(mask)
    np.testing.assert_allclose(bounds, [voxels.min(0) - 0.5, voxels.max(0) + 0.5], atol=1e-3)


def test_the_report_works_in_a_browser(finished):
    with opened(finished / "results/scans/a/report.html") as page:
        overlay, seen = page.locator(".mask").first, set()
        for slice_, method in (("7", "sheet"), ("40", "sheet"), ("40", "auto")):
            page.select_option("#method", method)
            page.locator("[type=range]").first.fill(slice_)
            assert page.locator("output").first.inner_text() == f"z = {slice_}"
            seen.add(overlay.get_attribute("src"))
        assert len(seen) == 3
        shown = Image.open(BytesIO(b64decode(overlay.get_attribute("src").split(",")[1])))
        mask = tifffile.imread(finished / "results/scans/a/auto/mask.tif")
        np.testing.assert_array_equal(shown, (mask[40] > 0) + 2 * TRUTH[40])
        page.uncheck("#overlay")
        assert not overlay.is_visible()
        assert (
            page.locator("#view canvas").count() and page.locator("#histogram .point").count() > 3
        )


def test_a_crack_through_two_jobs_of_auto_is_one(tmp_path):
    volume = np.pad(VOLUME[:, :40, :40], [(0, 236), (0, 0), (0, 0)], "symmetric")
    tifffile.imwrite(tmp_path / "core.tif", volume)
    scan = {"volume": "core.tif", "voxels_per_job": 250_000}
    planned_rules(run_project(tmp_path, {"scans": {"a": scan}}))
    assert len(list((tmp_path / "work/scans/a/auto").glob("*.zarr"))) == 2
    ids = tifffile.imread(tmp_path / "results/scans/a/auto/ids.tif")
    np.testing.assert_array_equal(ids > 0, segment(volume, preset("auto")))
    assert ids[255].any() and set(ids[255].flat) == set(ids[256].flat)


def test_a_region_of_raw_data_is_measured_where_it_lies(tmp_path):
    volume = np.pad(VOLUME, [(9, 3), (0, 5), (20, 0)], constant_values=36)
    nrrd.write(str(tmp_path / "v.nhdr"), volume.T, {"encoding": "raw"})
    scan = {"volume": "v.nhdr", "region": {"z": [9, 73], "y": [0, 60], "x": [20, 70]}}
    planned_rules(run_project(tmp_path, {"scans": {"a": scan}}))
    mask = tifffile.imread(tmp_path / "results/scans/a/auto/mask.tif")
    expected = np.pad(segment(VOLUME, preset("auto")), [(9, 3), (0, 5), (20, 0)])
    np.testing.assert_array_equal(mask > 0, expected)
    (row,) = read_table(tmp_path / "results/scans/a/auto/cracks.csv")
    centre = [float(row[f"centre_{axis}"]) for axis in "zyx"]
    assert centre == pytest.approx(np.argwhere(mask).mean(0), abs=0.06)
    assert not any(value for column, value in row.items() if "_mm" in column)
    assert float(row["mean_aperture_voxels"]) == pytest.approx(3, abs=0.5)

    os.utime(tmp_path / "v.raw", (0, 0))
    assert "import_volume" in planned_rules(run_project(tmp_path, {"scans": {"a": scan}}, "-n"))
    scan["region"]["x"] = [20, 71]
    assert "x ends at 71, but v.nhdr has 70" in run_project(tmp_path, {"scans": {"a": scan}}).stdout


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, set()),
        (
            {"voxel_mm": 0.5},
            {"measure_cracks", "export_cracks", "evaluate_masks", "write_scan_report"},
        ),
        ({"methods": ["sheet"]}, {"evaluate_masks", "write_scan_report"}),
    ],
)
def test_a_setting_reruns_only_what_follows_it(finished, changes, rules):
    assert planned_rules(run_project(finished, {"scans": {"a": SCAN | changes}}, "-n")) == rules


def test_a_parameter_reruns_its_method_alone(finished):
    changed = SCAN | {"parameters": {"unet": PATCHES, "sheet": {"delta": 1.7}}}
    run = run_project(finished, {"scans": {"a": changed}}, "-n")
    assert "import_volume" not in planned_rules(run)
    assert set(re.findall(r"method=(\w+)", run.stdout)) == {"sheet"}


def test_a_volume_with_an_older_date_is_read_again(finished):
    date = (finished / "core.tif").stat().st_mtime_ns
    os.utime(finished / "core.tif", (0, 0))
    run = run_project(finished, {"scans": {"a": SCAN}}, "-n")
    os.utime(finished / "core.tif", ns=(date, date))
    assert {"import_volume", "segment_blocks"} <= planned_rules(run)


def test_a_new_project_from_a_folder_of_constant_slices(tmp_path):
    (tmp_path / "my slices").mkdir()
    for z in range(5):
        Image.new("L", (30, 20), 90).save(tmp_path / "my slices" / f"{z}.png")
    command = "from fissura.cli import main; main()"
    arguments = ["init", tmp_path / "lab", "--volume", tmp_path / "my slices"]
    subprocess.run([sys.executable, "-c", command, *arguments], check=True)
    planned_rules(snakemake(tmp_path / "lab"))
    results = tmp_path / "lab/results/scans/scan"
    np.testing.assert_array_equal(tifffile.imread(results / "auto/mask.tif"), np.zeros((5, 20, 30)))
    assert "the same grey value" in (results / "report.html").read_text()
    assert not (results / "evaluation.csv").exists()
    assert not read_table(results / "auto/cracks.csv")


@pytest.mark.parametrize(
    ("volume", "truth", "message"),
    [
        (VOLUME, TRUTH[1:], r"truth.tif has the shape \(63, 60, 50\)"),
        (VOLUME[0], TRUTH[0], "core.tif is a single slice"),
        (np.where(TRUTH, np.nan, VOLUME), TRUTH, r"core.tif, slice \d+, holds NaN"),
        (VOLUME, ~TRUTH, "truth.tif marks 88% .* inverted"),
    ],
)
def test_bad_input_is_named(tmp_path, volume, truth, message):
    scan = {"volume": "core.tif", "truth": "truth.tif", "methods": "sheet"}
    run = run_project(files(tmp_path, volume, truth), {"scans": {"a": scan}})
    assert run.returncode
    assert re.search(f"Cannot go on: .*{message}", run.stdout), run.stdout
    assert not (tmp_path / "results/scans/a/report.html").exists()


def test_a_scan_uses_a_forest_trained_in_the_same_run(tmp_path):
    model = {
        "method": "random_forest",
        "labelled": [{"volume": "core.tif", "truth": "truth.tif"}],
        "patches": 8,
        "patch": 32,
        "random_forest": {"trees": 10, "voxels": 4000},
    }
    scan = {"volume": "core.tif", "methods": ["random_forest"], "models": {"random_forest": "own"}}
    planned_rules(
        run_project(files(tmp_path), {"scans": {"a": scan}, "scan_models": {"own": model}})
    )
    weights = tmp_path / "results/scan_models/own/weights.safetensors"
    mask = tifffile.imread(tmp_path / "results/scans/a/random_forest/mask.tif") > 0
    np.testing.assert_array_equal(mask, segment(VOLUME, preset("random_forest"), weights))
    assert evaluate(mask, TRUTH)[1].f() > 0.9


def test_the_comparison(tmp_path):
    settings = {"methods": ["sheet", "percolation"], "widths": 3, "size": 48, "repeats": 1}
    planned_rules(run_project(tmp_path, {"ct_comparison": settings}, "ct_comparison"))
    results = tmp_path / "results/ct_comparison"
    rows = read_table(results / "scores.csv")
    assert len(rows) == 2 * 3 * 3 * 3  # methods, objectives, volumes, tolerances

    def mean(measure, objective):
        exact = (row for row in rows if (row["optimize"], row["tolerance"]) == (objective, "0"))
        return np.mean([float(row[measure]) for row in exact])

    assert mean("precision", "precision") > mean("precision", "f1") > mean("precision", "recall")
    assert mean("recall", "recall") > mean("recall", "f1") > mean("recall", "precision")
    assert {"delta", "epsilon", "tau"} < {
        r["parameter"] for r in read_table(results / "curves.csv")
    }
    tuned = yaml.safe_load((results / "presets.yaml").read_text())
    assert PARAMETERS["percolation"](**tuned["percolation"][3]["f1"]).tau >= 1
    assert (results / "report.html").read_text().count("data:image/svg+xml") == 3 + 1 + 2
