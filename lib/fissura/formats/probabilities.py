"""A folder with the probabilities of each photo."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fissura.classes import EXPOSED_REBAR
from fissura.probabilities import Probabilities

SOUGHT = "classes.txt"


def path_of(folder: Path, photo: str) -> Path:
    return folder / f"{photo}.npz"


def write_probabilities(path: Path, probabilities: Probabilities) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **vars(probabilities))


def read_probabilities(folder: Path, photo: str) -> Probabilities:
    with np.load(path_of(folder, photo)) as stored:
        return Probabilities(tuple(stored["shape"].tolist()), stored["index"], stored["tiles"])


def write_sought(folder: Path, classes: Iterable[str]) -> None:
    """The classes that were looked for."""
    (folder / SOUGHT).write_text(" ".join(classes))


def read_sought(folder: Path) -> list[str]:
    """With exposed rebar if both of its parts were."""
    classes = (folder / SOUGHT).read_text().split()
    return classes + [EXPOSED_REBAR] * ({"spalling", "corrosion"} <= set(classes))
