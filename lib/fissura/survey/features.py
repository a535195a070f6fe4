"""SIFT features and their matches, and the COLMAP database that verifies them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycolmap
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fissura.config import Reconstruction
from fissura.errors import InputError
from fissura.formats.images import opened
from fissura.formats.photos import Album
from fissura.parallel import WHOLE, Part, for_each, mapped, progress, share, threads
from fissura.survey.matching import VOTERS_PER_PHOTO, choose_pairs, match

PEAK_THRESHOLD = 0.004  # COLMAP's 0.0067 finds too little on painted or fair-faced concrete
UPSAMPLE_BELOW_PX = 1200  # the doubled octave costs four times as much; only small photos need it
PHOTOS_PER_CALL = 32
HEIF = (".heic", ".heif")

Features = Mapping[str, tuple[NDArray, NDArray]]  # by photo: keypoints and descriptors
Matches = Mapping[tuple[str, str], NDArray]


@dataclass(frozen=True)
class Matched:
    features: Features
    matches: Matches


def legible(album: Album, scratch: Path) -> Album:
    """COLMAP reads no HEIC, so it gets such photos as JPEG data under their own names."""
    if not any(name.lower().endswith(HEIF) for name in album.names):
        return album

    def stage(name: str) -> None:
        (staged := scratch / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        if name.lower().endswith(HEIF):
            with opened(album.folder / name) as image:
                image.convert("L").save(staged, "jpeg", quality=95, exif=image.getexif())
        else:
            staged.symlink_to((album.folder / name).resolve())

    for_each(stage, album.names, "Converting photos")
    return replace(album, folder=scratch / "photos")


def import_photos(database: Path, album: Album, lens: str) -> None:
    """Photos of one size, camera and focal length share a calibration."""
    pycolmap.Database.open(database).close()
    groups = defaultdict(list)
    for photo in album.photos:
        groups[photo.camera].append(photo.name)
    for names in groups.values():
        single = pycolmap.CameraMode.SINGLE
        pycolmap.import_images(database, album.folder, single, names, {"camera_model": lens})


def import_model(database: Path, model: pycolmap.Reconstruction) -> None:
    with pycolmap.Database.open(database) as tables:
        for camera in model.cameras.values():
            tables.write_camera(camera, True)
        for rig in model.rigs.values():
            tables.write_rig(rig, True)
        for frame in model.frames.values():
            tables.write_frame(frame, True)
        for image in model.images.values():
            tables.write_image(image, True)


def find_features(
    album: Album, settings: Reconstruction, thorough: bool = False, part: Part = WHOLE
) -> Features:
    """`thorough` trades time for weak texture."""
    small = max(max(photo.size) for photo in album.photos) < UPSAMPLE_BELOW_PX
    options = pycolmap.FeatureExtractionOptions(
        max_image_size=settings.max_size_px, num_threads=threads()
    )
    options.sift.first_octave = -1 if small or thorough else 0
    options.sift.max_num_features = settings.features * (3 if thorough else 1)
    options.sift.max_num_orientations = 2 if thorough else 1
    options.sift.peak_threshold = PEAK_THRESHOLD / (2 if thorough else 1)
    album, found = replace(album, photos=list(share(album.photos, part))), {}
    starts = range(0, len(album.photos), PHOTOS_PER_CALL)
    with TemporaryDirectory() as scratch:
        database, folder = Path(scratch, "features.db"), legible(album, Path(scratch)).folder
        for start in progress(starts, len(starts), "Finding features, in batches"):
            names = album.names[start : start + PHOTOS_PER_CALL]
            pycolmap.extract_features(
                database, folder, names, extraction_options=options, device=pycolmap.Device.cpu
            )
        with pycolmap.Database.open(database) as tables:
            for name in album.names:
                image = tables.read_image_with_name(name)
                if image is None or not tables.exists_descriptors(image.image_id):
                    raise InputError(
                        f"{album.folder / name} cannot be decoded. Replace or remove it."
                    )
                descriptors = np.array(tables.read_descriptors(image.image_id).data)
                found[name] = np.array(tables.read_keypoints(image.image_id)), descriptors
    return found


def match_features(features: Features, neighbours: int, part: Part = WHOLE) -> Matches:
    names = sorted(features)
    descriptors = [features[name][1] for name in names]
    # COLMAP stores features from fine to coarse.
    pairs = share(
        choose_pairs([each[-VOTERS_PER_PHOTO:] for each in descriptors], neighbours), part
    )
    with threadpool_limits(1, "blas"):
        found = mapped(
            lambda p: match(descriptors[p[0]], descriptors[p[1]]), pairs, "Matching photos"
        )
        return {(names[a], names[b]): matches for (a, b), matches in zip(pairs, found, strict=True)}


def matched(album: Album, settings: Reconstruction, thorough: bool = False) -> Matched:
    features = find_features(album, settings, thorough)
    return Matched(features, match_features(features, settings.neighbours * (3 if thorough else 1)))


def verify(database: Path, found: Matched) -> None:
    """Fill a database that lists the photos."""
    with pycolmap.Database.open(database) as tables, pycolmap.DatabaseTransaction(tables):
        numbers = {image.name: image.image_id for image in tables.read_all_images()}
        for name, (keypoints, _) in found.features.items():
            tables.write_keypoints(numbers[name], keypoints)
        for (a, b), matches in found.matches.items():
            tables.write_matches(numbers[a], numbers[b], matches)
    geometry = pycolmap.TwoViewGeometryOptions()
    geometry.ransac.random_seed = 0
    pycolmap.geometric_verification(
        database, {"num_threads": threads()}, two_view_geometry_options=geometry
    )
