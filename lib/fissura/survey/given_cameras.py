"""An existing orientation, in place of a reconstruction."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycolmap

from fissura.camera import View
from fissura.config import Reconstruction
from fissura.errors import InputError
from fissura.formats.cameras.reading import GivenCameras, read_cameras
from fissura.formats.colmap import model_of, views_of
from fissura.formats.names import pair_names
from fissura.formats.photos import Album
from fissura.orientation import Orientation
from fissura.survey.features import import_model, matched, verify
from fissura.survey.reconstruction import MIN_POINTS, mapping_options, registered_names
from fissura.survey.refitting import refitted

PROBED_PHOTOS, PROBING = 4, Reconstruction(features=1500, max_size_px=1200)


def paired_cameras(path: Path, album: Album) -> GivenCameras:
    """Each view named as its photo, and fitted to it."""
    photos = {photo.name: photo for photo in album.photos}
    given = read_cameras(path, {name: photo.size for name, photo in photos.items()})
    names = pair_names([view.name for view in given.views], [*photos, *album.unreadable])
    if missing := sorted(view.name for view in given.views if view.name not in names):
        raise InputError(
            f"{path} names {len(missing)} photo(s) that {album.folder} lacks, or holds twice: "
            f"{', '.join(missing[:10])}. Add them, or remove them from the model."
        )
    views, model = [], given.model
    for view in (view for view in given.views if names[view.name] in photos):
        photo = photos[names[view.name]]
        if not (fitted := refitted(view, photo)):
            raise InputError(
                f"{album.folder / photo.name} is stored as {photo.size[0]} x {photo.size[1]} "
                f"pixels, but its camera in {path} is {view.lens.width} x {view.lens.height}. "
                "Give the photos that were oriented, neither cropped nor turned."
            )
        views.append(replace(fitted, name=photo.name))
        model = model if fitted is view else None  # or its tie points would be off
    if not views:
        raise InputError(f"{path} names only unreadable photos. Copy them to {album.folder} again.")
    if model and len(views) == len(given.views):
        for number in model.reg_image_ids():
            model.image(number).name = names[model.image(number).name]
    else:
        model = model_of(views)
    fixes = {names[name]: fix for name, fix in given.site.fixes.items()}
    return GivenCameras(
        sorted(views, key=lambda v: v.name), replace(given.site, fixes=fixes), model
    )


def _triangulated(
    model: pycolmap.Reconstruction, album: Album, settings: Reconstruction, used: set[str]
) -> pycolmap.Reconstruction:
    """The same cameras, with tie points among the photos `used`."""
    model = model_of(views_of(model))
    album = replace(album, photos=[photo for photo in album.photos if photo.name in used])
    # Ceres judges convergence against the size of the coordinates, so work near the origin.
    origin = views_of(model)[0].centre
    model.transform(pycolmap.Sim3d(1, pycolmap.Rotation3d(), -origin))
    with TemporaryDirectory() as scratch:
        database = Path(scratch, "features.db")
        import_model(database, model)
        verify(database, matched(album, settings))
        model = pycolmap.triangulate_points(
            model, database, album.folder, scratch, options=mapping_options()
        )
    model.transform(pycolmap.Sim3d(1, pycolmap.Rotation3d(), origin))
    return model


def _neighbours(views: list[View]) -> set[str]:
    """Photos from the middle of the survey that stand close and look the same way."""
    centres, axes = np.array([v.centre for v in views]), np.array([v.rotation[2] for v in views])
    middle = np.linalg.norm(centres - centres.mean(0), axis=1).argmin()
    gaps = np.linalg.norm(centres - centres[middle], axis=1) * np.exp(-3 * axes @ axes[middle])
    return {views[number].name for number in np.argsort(gaps)[:PROBED_PHOTOS]}


def import_cameras(
    path: Path, album: Album, settings: Reconstruction | None
) -> tuple[GivenCameras, Orientation]:
    """The model at `path`, checked against the photos. With `settings`, it gets tie points.

    Without, a few photos get some, which a given surface is then checked against.
    """
    given = paired_cameras(path, album)
    model = given.model or model_of(given.views)
    untied = model.compute_num_observations() < 2 * MIN_POINTS
    if untied and not settings and len(given.views) > 1:
        model = _triangulated(model, album, PROBING, _neighbours(given.views))
    elif untied and settings:
        model = _triangulated(model, album, settings, {view.name for view in given.views})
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
    left = sorted(set(album.names) - set(used))
    unchecked = model.num_points3D() < MIN_POINTS
    return replace(given, model=model), Orientation(
        used, left, [], error_px, album.unreadable, unchecked
    )
