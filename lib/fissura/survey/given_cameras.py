"""An existing orientation, in place of a reconstruction."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pycolmap

from fissura.config import Reconstruction
from fissura.errors import InputError
from fissura.formats.colmap import model_of, read_given_model, views_of
from fissura.formats.photos import Album
from fissura.orientation import Orientation
from fissura.survey.features import import_model, match_photos
from fissura.survey.names import pair_names
from fissura.survey.reconstruction import MIN_POINTS, mapping_options, registered_names


def _pair_with_photos(model: pycolmap.Reconstruction, album: Album, path: Path) -> None:
    """Rename each image as its photo."""
    images = [model.image(number) for number in model.reg_image_ids()]
    names = pair_names([image.name for image in images], album.names)
    if missing := sorted(image.name for image in images if image.name not in names):
        raise InputError(
            f"{path} names {len(missing)} photo(s) that {album.folder} lacks: "
            f"{', '.join(missing[:10])}. Add them, or remove them from the model."
        )
    sizes = {photo.name: photo.size for photo in album.photos}
    for image in images:
        image.name = names[image.name]
        (width, height), camera = sizes[image.name], image.camera
        if (width, height) != (camera.width, camera.height):
            raise InputError(
                f"{album.folder / image.name} is stored as {width} x {height} pixels, but its "
                f"camera in {path} is {camera.width} x {camera.height}. "
                "Give the very photos that were oriented."
            )


def _triangulated(
    model: pycolmap.Reconstruction, album: Album, settings: Reconstruction
) -> pycolmap.Reconstruction:
    """The same cameras, with tie points."""
    model = model_of(views_of(model))
    used = set(registered_names(model))
    album = replace(album, photos=[photo for photo in album.photos if photo.name in used])
    # Ceres judges convergence against the size of the coordinates, so work near the origin.
    origin = views_of(model)[0].centre
    model.transform(pycolmap.Sim3d(1, pycolmap.Rotation3d(), -origin))
    with TemporaryDirectory() as scratch:
        database = Path(scratch, "features.db")
        import_model(database, model)
        match_photos(database, album, settings, thorough=False)
        model = pycolmap.triangulate_points(
            model, database, album.folder, scratch, options=mapping_options()
        )
    model.transform(pycolmap.Sim3d(1, pycolmap.Rotation3d(), origin))
    return model


def import_cameras(
    path: Path, album: Album, settings: Reconstruction | None
) -> tuple[pycolmap.Reconstruction, Orientation]:
    """The model at `path`, checked against the photos. With `settings`, it gets tie points."""
    model = read_given_model(path)
    _pair_with_photos(model, album, path)
    if settings and model.compute_num_observations() < 2 * MIN_POINTS:
        model = _triangulated(model, album, settings)
        if model.num_points3D() < MIN_POINTS:
            raise InputError(
                f"The cameras in {path} give no tie points with the photos in {album.folder}. "
                "Check that they belong together and overlap, or give a 'surface'."
            )
    used = registered_names(model)
    error_px = None
    if model.compute_num_observations():
        model.update_point_3d_errors()
        error_px = model.compute_mean_reprojection_error()
    return model, Orientation(used, sorted(set(album.names) - set(used)), error_px=error_px)
