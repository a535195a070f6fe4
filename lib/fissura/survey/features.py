"""SIFT features and their matches, and the COLMAP database that verifies them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycolmap
from numpy.typing import NDArray
from PIL import Image
from threadpoolctl import threadpool_limits

from fissura.config import Reconstruction
from fissura.formats.images import opened, read_photo
from fissura.formats.photos import Album, Photo
from fissura.parallel import WHOLE, Part, mapped, progress, share, threads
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


def _camera(path: Path, lens: str) -> pycolmap.Camera:
    """With the focal length that EXIF gives. COLMAP reads no HEIC, so it gets a JPEG."""
    with TemporaryDirectory() as scratch:
        if path.suffix.lower() in HEIF:
            with opened(path) as image:
                image.convert("L").save(path := Path(scratch, "a.jpg"), exif=image.getexif())
        return pycolmap.infer_camera_from_image(path, {"camera_model": lens})


def unposed_model(album: Album, lens: str) -> pycolmap.Reconstruction:
    """Photos of one size, camera and focal length share a calibration."""
    model, numbers = pycolmap.Reconstruction(), dict[str, int]()
    for number, photo in enumerate(album.photos, 1):
        if photo.camera not in numbers:
            camera = _camera(album.folder / photo.name, lens)
            camera.camera_id = numbers[photo.camera] = len(numbers) + 1
            model.add_camera_with_trivial_rig(camera)
        image = pycolmap.Image(name=photo.name, camera_id=numbers[photo.camera], image_id=number)
        model.add_image_with_trivial_frame(image)
    return model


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


def _extracted(
    folder: Path, photos: Sequence[Photo], options: pycolmap.FeatureExtractionOptions
) -> dict[str, tuple[NDArray, NDArray]]:
    """COLMAP gets the photos small and grey, since it would decode them whole."""

    def staged(number: int) -> NDArray:
        photo = photos[number]
        size = np.multiply(photo.size, min(options.max_image_size / max(photo.size), 1)).round()
        grey = read_photo(folder / photo.name, grey=True, size=tuple(size.astype(int).tolist()))
        Image.fromarray(grey).save(Path(scratch, names[number]))
        return (photo.size / size).astype(np.float32)

    names, found = [f"{number}.pgm" for number in range(len(photos))], {}
    with TemporaryDirectory() as scratch:
        zooms, database = (
            list(mapped(staged, range(len(photos)), "Reading photos")),
            Path(scratch, "a.db"),
        )
        pycolmap.extract_features(
            database, scratch, names, extraction_options=options, device=pycolmap.Device.cpu
        )
        with pycolmap.Database.open(database) as tables:
            for photo, name, zoom in zip(photos, names, zooms, strict=True):
                number = tables.read_image_with_name(name).image_id
                places = np.array(tables.read_keypoints(number))[:, :2] * zoom
                found[photo.name] = places, np.array(tables.read_descriptors(number).data)
    return found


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
    photos, found = share(album.photos, part), dict[str, tuple[NDArray, NDArray]]()
    starts = range(0, len(photos), PHOTOS_PER_CALL)
    for start in progress(starts, len(starts), "Finding features, in batches"):
        found |= _extracted(album.folder, photos[start : start + PHOTOS_PER_CALL], options)
    return found


def photo_pairs(features: Features, neighbours: int) -> list[tuple[str, str]]:
    names = sorted(features)
    # COLMAP stores features from fine to coarse.
    coarsest = [features[name][1][-VOTERS_PER_PHOTO:] for name in names]
    return [(names[a], names[b]) for a, b in choose_pairs(coarsest, neighbours)]


def match_features(features: Features, pairs: Sequence[tuple[str, str]]) -> Matches:
    with threadpool_limits(1, "blas"):
        found = mapped(
            lambda pair: match(*(features[n][1] for n in pair)), pairs, "Matching photos"
        )
        return dict(zip(pairs, found, strict=True))


def matched(album: Album, settings: Reconstruction, thorough: bool = False) -> Matched:
    features = find_features(album, settings, thorough)
    pairs = photo_pairs(features, settings.neighbours * (3 if thorough else 1))
    return Matched(features, match_features(features, pairs))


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
