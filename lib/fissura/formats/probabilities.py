"""A folder with the probabilities of each photo."""

from pathlib import Path

import numpy as np

from fissura.probabilities import Probabilities


def path_of(folder: Path, photo: str) -> Path:
    return folder / f"{photo}.npz"


def write_probabilities(path: Path, probabilities: Probabilities) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **vars(probabilities))


def read_probabilities(folder: Path, photo: str) -> Probabilities:
    with np.load(path_of(folder, photo)) as stored:
        return Probabilities(tuple(stored["shape"].tolist()), stored["index"], stored["tiles"])
