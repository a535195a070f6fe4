"""Segmenting all of a survey's photos, each only once."""

import hashlib
import logging
import shutil
from pathlib import Path

from fissura.formats.folders import label_name
from fissura.formats.images import read_photo, write_labels
from fissura.formats.photos import Album
from fissura.formats.probabilities import path_of, write_probabilities
from fissura.parallel import for_each

log = logging.getLogger(__name__)


def _fill(cache: Path, photos: dict[str, Path], weights: Path) -> None:
    import torch  # a run that finds every photo in the cache is spared the import



    torch.set_num_threads(1)  # a photo per thread also overlaps the decoding and the writing
    segmenter = Segmenter(weights)

    def segment(digest: str) -> None:
        probabilities = segmenter(read_photo(photos[digest]))
        partial = cache / f"{digest}.part"
        write_probabilities(partial / "probabilities.npz", probabilities)
        write_labels(partial / "labels.png", probabilities.labels())
        partial.rename(cache / digest)

    for_each(segment, list(photos), "Segmenting")


def segment_album(
    album: Album, weights: Path, code: str, cache: Path, probabilities: Path, labels: Path
) -> None:
    """`cache` keeps results by the content of the photo, the weights and the `code`."""
    model = hashlib.sha256(weights.read_bytes() + code.encode()).hexdigest()[:16]
    photos = {model + photo.digest: album.folder / photo.name for photo in album.photos}
    for entry in cache.glob("*"):
        if entry.name not in photos:
            shutil.rmtree(entry)
    new = {digest: path for digest, path in photos.items() if not (cache / digest).exists()}
    log.info("Segmenting %d of %d photos; the rest are unchanged", len(new), len(album.photos))
    if new:
        _fill(cache, new, weights)
    for photo in album.photos:
        for stored, target in (
            ("probabilities.npz", path_of(probabilities, photo.name)),
            ("labels.png", labels / label_name(photo.name)),
        ):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cache / (model + photo.digest) / stored, target)
