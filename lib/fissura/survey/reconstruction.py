"""Orienting photos by structure from motion (section 3.1 of the photo paper)."""

import logging
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycolmap

from fissura.config import Reconstruction
from fissura.errors import InputError
from fissura.formats.photos import Album
from fissura.orientation import Orientation
from fissura.parallel import threads
from fissura.survey.features import Matched, import_model, matched, unposed_model, verify

log = logging.getLogger(__name__)

RETRY_BELOW_SHARE = 0.85  # of the photos in one model
MIN_POINTS = 50  # fewer are chance matches between photos that do not overlap
MAX_ERROR_PX = 4.0
# The principal point is told apart from the poses only by many photos from varied directions.
CENTRE_MIN_PHOTOS, CENTRE_MIN_SPREAD_DEG = 8, 12


def mapping_options() -> pycolmap.IncrementalPipelineOptions:
    """Adjust loosely and seldom while the model grows; one full adjustment ends it."""
    options = pycolmap.IncrementalPipelineOptions(
        num_threads=threads(),
        random_seed=0,
        extract_colors=False,
        min_model_size=2,
        ba_global_frames_ratio=1.5,
        ba_global_points_ratio=1.5,
        ba_global_max_refinements=1,
        ba_global_max_num_iterations=20,
        ba_global_function_tolerance=1e-4,
        ba_local_max_refinements=1,
        ba_local_max_num_iterations=6,
        ba_local_function_tolerance=1e-3,
    )
    options.triangulation.ignore_two_view_tracks = False
    return options


def _forget_focal_lengths(database: Path) -> None:
    """A resized photo often keeps EXIF tags that make its focal length several times too long."""
    with pycolmap.Database.open(database) as tables:
        for camera in tables.read_all_cameras():
            camera.focal_length = 1.2 * max(camera.width, camera.height)
            camera.has_prior_focal_length = False
            tables.update_camera(camera)


def _is_sound(model: pycolmap.Reconstruction) -> bool:
    cameras = (model.image(number).camera for number in model.reg_image_ids())
    bogus = any(camera.has_bogus_params(0.1, 10, 1) for camera in cameras)
    return model.num_points3D() >= MIN_POINTS and not bogus


def _map(
    album: Album, settings: Reconstruction, found: Matched, thorough: bool
) -> list[pycolmap.Reconstruction]:
    """The models that the photos form, largest first."""
    registered = count(3)

    def report() -> None:
        if (done := next(registered)) % 25 == 0:
            log.info("Orienting photos: %d of %d", done, len(album.photos))

    with TemporaryDirectory() as scratch:
        database = Path(scratch, "features.db")
        import_model(database, unposed_model(album, settings.lens))
        if thorough:
            _forget_focal_lengths(database)
        verify(database, found)
        models = pycolmap.incremental_mapping(
            database, album.folder, scratch, mapping_options(), next_image_callback=report
        )
    return sorted(filter(_is_sound, models.values()), key=lambda model: -model.num_reg_images())


def _adjust(model: pycolmap.Reconstruction) -> None:
    axes = np.array([model.image(number).viewing_direction() for number in model.reg_image_ids()])
    spread_deg = np.degrees(np.arccos(np.linalg.norm(axes.mean(0)).clip(max=1)))
    options = pycolmap.BundleAdjustmentOptions(print_summary=False)
    options.refine_principal_point = bool(
        len(axes) >= CENTRE_MIN_PHOTOS * model.num_cameras() and spread_deg > CENTRE_MIN_SPREAD_DEG
    )
    options.ceres.loss_function_type = pycolmap.LossFunctionType.CAUCHY
    options.ceres.loss_function_scale = 0.5
    options.ceres.solver_options.function_tolerance = 1e-6
    options.ceres.solver_options.num_threads = threads()
    pycolmap.bundle_adjustment(model, options)
    pycolmap.ObservationManager(model).filter_all_points3D(MAX_ERROR_PX, 1.5)
    model.update_point_3d_errors()


def registered_names(model: pycolmap.Reconstruction) -> list[str]:
    return sorted(model.image(number).name for number in model.reg_image_ids())


def reconstruct(
    album: Album, settings: Reconstruction, found: Matched | None = None
) -> tuple[pycolmap.Reconstruction, Orientation]:
    """The largest model that the photos form, and the photos that it leaves out."""
    if len(album.photos) < 2:
        raise InputError(
            f"{album.folder} holds only one photo, and 3D needs at least two that overlap. "
            "Add photos from other standpoints, or run the target 'labels' to segment it alone."
        )
    models = _map(album, settings, found or matched(album, settings), thorough=False)
    joined = models[0].num_reg_images() if models else 0
    if joined < RETRY_BELOW_SHARE * len(album.photos):
        log.info("Only %d of %d photos joined; trying harder", joined, len(album.photos))
        again = _map(album, settings, matched(album, settings, thorough=True), thorough=True)
        models = again if again and again[0].num_reg_images() > joined else models
    if not models:
        raise InputError(
            f"The photos in {album.folder} do not overlap enough to be oriented. Take sharp photos "
            "that share at least 60% with their neighbours, and step sideways between them."
        )
    main, *others = models
    _adjust(main)
    used = registered_names(main)
    left = set(album.names) - set(used)
    split_off = []
    for other in others:
        if len(group := [name for name in registered_names(other) if name in left]) > 1:
            split_off.append(group)
            left -= set(group)
    error_px = main.compute_mean_reprojection_error()
    return main, Orientation(used, sorted(left), split_off, error_px, album.unreadable)
