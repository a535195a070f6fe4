"""Any other network, as an ONNX file. It holds a graph of standard operators, and no code."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi import onnxruntime_pybind11_state as state
from scipy.special import expit, softmax

from fissura.errors import InputError
from fissura.model_config import Exported
from fissura.segmentation.interface import (
    IMAGENET_DEVIATION,
    IMAGENET_MEAN,
    Segmenter,
    by_class,
    found_by,
    tiled,
)

INPUTS = {"imagenet": (IMAGENET_MEAN, IMAGENET_DEVIATION), "unit": (0, 255), "bytes": (0, 1)}
STRIDE, TILE_PX, MARGIN_SHARE = 32, 1024, 16
FAILURES = (
    *(state.Fail, state.InvalidArgument, state.InvalidGraph, state.InvalidProtobuf),
    *(state.NotImplemented, state.RuntimeException),
)


def _session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except FAILURES as error:
        raise InputError(f"{path} is no readable ONNX file ({error}). Export it again.") from None


def onnx_segmenter(path: Path, about: Exported, threads: int) -> Segmenter:
    session = _session(path, threads)
    given, *more = session.get_inputs()
    if more or given.type != "tensor(float)" or len(given.shape) != 4 or given.shape[1] != 3:
        raise InputError(
            f"{path} takes a {given.type} of {given.shape}. "
            "Export it with one float input of the shape (1, 3, height, width)."
        )
    rows, columns = (side if isinstance(side, int) else 0 for side in given.shape[2:])
    mean, deviation = INPUTS[about.input]

    def chances(tile: NDArray) -> NDArray:
        batch = ((tile - np.array(mean)) / deviation).transpose(2, 0, 1)[None]
        try:
            out = session.run(None, {given.name: batch.astype(np.float32)})[0]
        except FAILURES as error:
            raise InputError(f"{path} fails on {batch.shape} ({error}). Export it again.") from None
        if out.shape != (expected := (1, len(about.channels), *tile.shape[:2])):
            raise InputError(
                f"{path} gives the shape {out.shape} in place of {expected}. Name each channel "
                "in 'exported.channels', and export it with an output of its input's size."
            )
        if about.activation != "none":
            out = softmax(out, 1) if about.activation == "softmax" else expit(out)
        if not ((out > -1e-3) & (out < 1.001)).all():
            raise InputError(f"{path} gives values outside 0 to 1. Mend 'exported.activation'.")
        return by_class(out[0], about.channels)

    tile = rows or TILE_PX, columns or TILE_PX
    tiling = tile, min(tile) // MARGIN_SHARE, (rows or STRIDE, columns or STRIDE)
    return Segmenter(lambda pixels: tiled(chances, pixels, *tiling), found_by(about.channels))
