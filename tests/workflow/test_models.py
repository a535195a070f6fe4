"""Training by a rule, serving a survey, and the comparison of models."""

import os

import pytest

from figures import read_table, run_project


@pytest.fixture
def labelled(tmp_path, small):
    (tmp_path / "labelled").mkdir()
    (tmp_path / "labelled/images").symlink_to(small.photos)
    (tmp_path / "labelled/masks").symlink_to(small.truth / "labels")
    (tmp_path / "one").mkdir()
    (tmp_path / "one/a.jpg").symlink_to(small.photos / "pier_07.jpg")
    return {"data": "labelled", "steps": 2, "learning_rate": 1e-5}


def test_models_train_serve_a_survey_and_are_compared(tmp_path, small, labelled):
    given = {"cameras": "cameras", "surface": "surface.ply", "truth": "."}
    survey = {key: str(small.truth / name) for key, name in given.items()}
    config = {
        "surveys": {
            "pier": survey | {"photos": "labelled/images", "scale": {"unit": "m"}, "model": "topo"}
        },
        "models": {"ours": labelled, "topo": labelled | {"architecture": "topocrack"}},
        "model_comparison": {"models": ["ours", "topo"]},
    }
    run = run_project(tmp_path, config, "model_comparison", "results/surveys/pier/report.html")
    assert run.returncode == 0, run.stdout
    results = tmp_path / "results/model_comparison"
    scores = {
        (r["model"], r["figure"]): float(r["value"]) for r in read_table(results / "scores.csv")
    }
    assert scores["ours", "spalling_with_rebar_iou"] > 0.7
    assert ("topo", "spalling_with_rebar_iou") not in scores
    rows = (row for row in read_table(results / "evaluation.csv") if row["tolerance_m"] == "0.04")
    iou = {(row["model"], row["class"]): float(row["iou"]) for row in rows}
    assert iou["ours", "crack"] > 0.8 > 0.2 > iou["topo", "crack"]  # two steps teach nothing
    assert ("topo", "spalling") not in iou
    assert f"{100 * iou['ours', 'crack']:.1f}" in (results / "report.html").read_text()
    report = (tmp_path / "results/surveys/pier/report.html").read_text()
    assert "Not looked for: spalling, corrosion, exposed rebar" in report


@pytest.mark.parametrize("start", [None, "a"])
def test_no_model_is_scored_on_training_photos(tmp_path, labelled, start):
    models = {"a": labelled | {"held_out_share": 0}, "b": labelled | {"start": start}}
    run = run_project(tmp_path, {"models": models}, "model_comparison", "-n")
    assert run.returncode
    assert "training photos" in run.stdout


@pytest.mark.skipif(not os.environ.get("FISSURA_NNUNET"), reason="make test-nnunet runs it")
def test_nnunet_installs_trains_and_its_folder_serves_another_project(tmp_path, labelled):
    ours = labelled | {"architecture": "nnunet", "nnunet": {"folds": 2, "quick": True}}
    config = {"surveys": {"one": {"photos": "one", "model": "ours"}}, "models": {"ours": ours}}
    run = run_project(tmp_path, config, "labels")
    assert run.returncode == 0, run.stdout
    folder = tmp_path / "results/models/ours/nnunet"
    assert len(list(folder.glob("fold_*/checkpoint_final.pth"))) == 2

    python = str(tmp_path / "work/environments/nnunet/bin/python")
    config["models"]["ours"] = {"weights": str(folder), "nnunet": {"python": python, "quick": True}}
    config["surveys"]["one"]["photos"] = str(tmp_path / "one")
    run = run_project(tmp_path / "other", config, "labels")
    assert run.returncode == 0, run.stdout
    first, second = (p / "results/surveys/one/labels/a.png" for p in (tmp_path, tmp_path / "other"))
    assert first.read_bytes() == second.read_bytes()

    made = tmp_path / "made"
    (folder / "fold_0/checkpoint_final.pth").write_text(f"cos\nmkdir\n(V{made}\ntR.")
    assert "may hold only data" in run_project(tmp_path / "other", config, "labels").stdout
    assert not made.exists()
