import shutil

import numpy as np
import pytest

from fissura.errors import InputError
from fissura.formats.colmap import model_of, read_given_model, views_of


@pytest.mark.parametrize(
    "name", ["sceaux_legacy/bin", "sceaux_legacy/txt_subfolders", "detecto_rigs_frames/bin"]
)
def test_real_tie_points_reproject(data, name):
    model = read_given_model(data / "formats/colmap" / name)
    for view in views_of(model):
        seen = model.find_image_with_name(view.name).get_observation_points2D()
        projected = view.project(np.array([model.point3D(p.point3D_id).xyz for p in seen]))
        assert np.median(np.linalg.norm(projected - [p.xy for p in seen], axis=1)) < 1.5


def test_a_text_model_without_points_is_found_in_its_project(tmp_path, small):
    (folder := tmp_path / "sparse/0").mkdir(parents=True)
    model_of(small.views).write_text(folder)
    for name in ("points3D", "rigs", "frames"):
        (folder / f"{name}.txt").unlink()
    np.testing.assert_allclose(
        [v.centre for v in views_of(read_given_model(tmp_path))], [v.centre for v in small.views]
    )


@pytest.mark.parametrize("name", ["cameras.bin", "images.bin"])
def test_a_truncated_model_is_named(tmp_path, small, name):
    shutil.copytree(small.truth / "cameras", tmp_path / "cut")
    path = tmp_path / "cut" / name
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut is not a whole"):
        read_given_model(tmp_path / "cut")


def test_a_folder_of_several_models_or_none_is_refused(tmp_path, small):
    with pytest.raises(InputError, match="no COLMAP model"):
        read_given_model(tmp_path)
    for name in "01":
        shutil.copytree(small.truth / "cameras", tmp_path / name)
    with pytest.raises(InputError, match="several"):
        read_given_model(tmp_path)


def test_a_typed_model_keeps_its_names_and_every_photo(tmp_path):
    (tmp_path / "cameras.txt").write_text("\ufeff1 PINHOLE 800 600 700 700 400 300\n")
    (tmp_path / "images.txt").write_text(
        "1 0 1.02 0 0 1 2 3 1 IMG 7 (2).jpg\n2 1 0 0 0 0 0 1 1 b.jpg"
    )
    first, second = views_of(read_given_model(tmp_path))
    assert (first.name, second.name) == ("IMG 7 (2).jpg", "b.jpg")
    np.testing.assert_allclose(first.centre, [-1, 2, 3])
