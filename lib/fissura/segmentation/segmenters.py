"""Opening a model of any kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fissura.model_config import Model, NnUnet
from fissura.parallel import threads
from fissura.segmentation.interface import Segmenter


@contextmanager
def opened(weights: Path, model: Model | None = None, photos: int = 1) -> Iterator[Segmenter]:
    """For so many `photos`, from any threads. `model` has what a user's own network needs."""
    # A photo per thread beats sharing each, and overlaps the decoding and the writing.
    threads_each = max(threads() // photos, 1)
    if weights.is_dir():
        from fissura.segmentation.nnunet import served

        with served(weights, model.nnunet if model else NnUnet()) as segmenter:
            yield segmenter
    elif model and model.exported:
        from fissura.segmentation.exported import onnx_segmenter

        yield onnx_segmenter(weights, model.exported, threads_each)
    else:
        import torch

        from fissura.segmentation.weights import load_network

        torch.set_num_threads(threads_each)
        network = load_network(weights).ready()
        yield Segmenter(network.predict, network.finds)
