"""Learnt methods' weights on disk, as safetensors: loading them never runs code."""

from pathlib import Path

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from fissura.errors import InputError


def _metadata(method: str) -> dict[str, str]:
    return {"fissura": f"{method}/1"}  # the version of the format


def unfit(path: Path, method: str) -> InputError:
    return InputError(
        f"{path} does not hold weights for {method}. "
        "Give the weights.safetensors that training this method wrote."
    )


def read_weights(path: Path, method: str) -> dict[str, NDArray]:
    try:
        with safe_open(path, "numpy") as file:
            if file.metadata() != _metadata(method):
                raise unfit(path, method)
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError):
        raise unfit(path, method) from None


def write_weights(path: Path, method: str, arrays: dict[str, NDArray]) -> None:
    save_file({name: array.copy() for name, array in arrays.items()}, path, _metadata(method))
