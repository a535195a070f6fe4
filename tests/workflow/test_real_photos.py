import laspy
import numpy as np

from figures import fit_to, fountain_centres, read_table, run_project, spall_iou
from fissura.config import Reconstruction, Stereo
from fissura.formats.colmap import read_views, views_of
from fissura.formats.photos import read_album
from fissura.raycast import Caster
from fissura.survey.fusion import fuse
from fissura.survey.reconstruction import reconstruct
from fissura.survey.stereo import depth_maps

METRIC = ("length_m", "mean_width_mm", "max_width_mm", "area_m2", "perimeter_m")


def test_a_real_spall_from_its_photos_alone(data, tmp_path):
    survey = data / "surveys/uspp_spall_1b"
    run = run_project(tmp_path, {"surveys": {"wall": {"photos": str(survey / "images")}}})
    assert run.returncode == 0, run.stdout
    results = tmp_path / "results/surveys/wall"
    rows = read_table(results / "defects.csv")
    classes = [row["class"] for row in rows]
    assert len(read_views(results / "cameras")) == 8
    assert (classes.count("spalling"), classes.count("exposed_rebar")) == (1, 1)
    assert spall_iou(results, survey) >= 0.75
    assert not any(row[column] for row in rows for column in METRIC)
    assert "size_mm" in (results / "report.html").read_text()
    assert np.ptp(laspy.read(results / "cloud.laz").red) > 100 * 257


def test_the_fountain_has_true_cameras_and_a_surface_through_its_tie_points(data):
    survey = data / "surveys/fountain_p11"
    model, _ = reconstruct(read_album(survey / "images"), Reconstruction())
    views = views_of(model)
    fit, rms_mm = fit_to(views, fountain_centres(survey))
    assert len(views) == 11
    assert rms_mm < 5

    maps = list(depth_maps(model, survey / "images", Stereo()))
    caster, view = Caster(fuse(maps.__getitem__, len(maps)).mesh), views[5]
    seen = model.find_image_with_name(view.name).get_observation_points2D()
    distance = np.linalg.norm([model.point3D(p.point3D_id).xyz - view.centre for p in seen], axis=1)
    hits = caster.cast(view.centre, view.rays(np.array([p.xy for p in seen])))
    assert (np.abs(hits.distance - distance) * fit.scale < 0.03).mean() > 0.8
