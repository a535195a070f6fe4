"""Objects that one stage hands to the next, under work/. Users' files never come through here."""

import pickle
from pathlib import Path
from typing import Any


def save(path: str | Path, value: object) -> None:
    """Whole or not at all, so that an interrupted job leaves no broken cache."""
    partial = Path(f"{path}.part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("wb") as file:
        pickle.dump(value, file, protocol=5)
    partial.replace(path)


def load(path: str | Path) -> Any:
    with Path(path).open("rb") as file:
        return pickle.load(file)
