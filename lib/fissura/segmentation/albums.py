"""Segmenting all of a survey's photos, each only once."""

import hashlib
import logging
import shutil
from pathlib import Path

from fissura.formats.folders import files_in, label_name
from fissura.formats.images import read_photo, write_labels
from fissura.formats.photos import Album
from fissura.formats.probabilities import SOUGHT, path_of, write_probabilities, write_sought
from fissura.model_config import Model
from fissura.parallel import Part, for_each, share
from fissura.segmentation.interface import Segmenter
from fissura.segmentation.segmenters import opened

log = logging.getLogger(__name__)


def _fill(cache: Path, photos: dict[str, Path], segmenter: Segmenter) -> None:
    def segment(digest: str) -> None:
        probabilities = segmenter(read_photo(photos[digest]))
        partial = cache / f"{digest}.part"
        write_probabilities(partial / "probabilities.npz", probabilities)
        write_labels(partial / "labels.png", probabilities.labels())
        write_sought(partial, segmenter.finds)
        partial.rename(cache / digest)

    for_each(segment, list(photos), "Segmenting")


def _digest(weights: Path, settings: Model | None, code: str) -> str:
    digest = hashlib.sha256(
        repr((code, settings and (settings.exported, settings.nnunet))).encode()
    )
    for path in [weights / name for name in files_in(weights)] or [weights]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _segment_new(
    cache: Path, photos: dict[str, Path], weights: Path, settings: Model | None
) -> None:
    new = {digest: path for digest, path in photos.items() if not (cache / digest).exists()}
    log.info("Segmenting %d of %d photos; the rest are unchanged", len(new), len(photos))
    if new:  # a run that finds every photo in the cache is spared torch's import
        with opened(weights, settings, len(new)) as segmenter:
            _fill(cache, new, segmenter)


def segment_part(
    album: Album, weights: Path, settings: Model | None, code: str, cache: Path, part: Part
) -> None:
    """Only fills the cache."""
    model = _digest(weights, settings, code)
    photos = sorted({model + p.digest: album.folder / p.name for p in album.photos}.items())
    _segment_new(cache, dict(share(photos, part)), weights, settings)


def segment_album(
    album: Album,
    weights: Path,
    settings: Model | None,
    code: str,
    probabilities: Path,
    labels: Path,
) -> None:
    """A cache beside `probabilities` keeps results by the photo, the model and the `code`."""
    model, cache = _digest(weights, settings, code), probabilities.with_name("cache")
    photos = {model + photo.digest: album.folder / photo.name for photo in album.photos}
    for entry in cache.glob("*"):
        if entry.name not in photos:
            shutil.rmtree(entry)
    _segment_new(cache, photos, weights, settings)
    for photo in album.photos:
        for stored, target in (
            ("probabilities.npz", path_of(probabilities, photo.name)),
            ("labels.png", labels / label_name(photo.name)),
            (SOUGHT, probabilities / SOUGHT),
        ):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cache / (model + photo.digest) / stored, target)
