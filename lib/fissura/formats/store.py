"""Objects that one stage hands to the next, under work/. Users' files never come through here.

A file is a pickle whose large arrays lie before it, so that a stage reads only the parts it uses.
"""

import mmap
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MAPPED_BYTES, ALIGNMENT, OFFSET_BYTES = 1 << 16, 64, 8


def save(path: str | Path, value: object) -> None:
    """Whole or not at all, so that an interrupted job leaves no broken cache."""
    partial = Path(f"{path}.part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    spans: list[tuple[int, int]] = []

    def in_pickle(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < MAPPED_BYTES:
            return True
        file.write(bytes(-file.tell() % ALIGNMENT))
        spans.append((file.tell(), file.write(buffer.raw())))
        return False

    try:
        with partial.open("wb") as file:
            rest, start = pickle.dumps(value, 5, buffer_callback=in_pickle), file.tell()
            pickle.dump((spans, rest), file)
            file.write(start.to_bytes(OFFSET_BYTES))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | Path) -> Any:
    with Path(path).open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    spans, rest = pickle.loads(data[int.from_bytes(data[-OFFSET_BYTES:]) :])
    return pickle.loads(rest, buffers=[data[start : start + size] for start, size in spans])


def load_merged(paths: Iterable[str]) -> dict[Any, Any]:
    return {key: value for path in paths for key, value in load(path).items()}
