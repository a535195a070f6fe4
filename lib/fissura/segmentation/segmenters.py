"""Opening a model of any kind, and segmenting with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fissura.model_config import Model
from fissura.segmentation.interface import Segmenter


@contextmanager
def opened(weights: Path, model: Model | None = None) -> Iterator[Segmenter]:
    """`model` has the settings that a user's own network needs. Threads may share the segmenter."""
    if weights.is_dir():
        from fissura.segmentation.nnunet import served

        with served(weights, model) as segmenter:
            yield segmenter
    elif model and model.exported:
        from fissura.segmentation.exported import onnx_segmenter

        yield onnx_segmenter(weights, model.exported)
    else:
        import torch

        from fissura.segmentation.weights import load_network

        torch.set_num_threads(1)  # a photo per thread also overlaps the decoding and the writing
        network = load_network(weights).ready()
        yield Segmenter(network.predict, network.finds)
