"""One job's share of a volume."""

from pathlib import Path

from fissura.ct.blocks import Volume, boxes
from fissura.ct.detector import Detector
from fissura.ct.methods import block_size, responses
from fissura.formats.chunks import create_chunks
from fissura.parallel import progress


def segment_part(
    grey: Volume, detector: Detector, block: int, part: int, parts: int, store: Path
) -> None:
    """Job `part` of `parts` takes whole layers of blocks, so the parts stack into the mask."""
    (depth, rows, columns), step = grey.shape, block_size(block, detector)
    layers = -(-depth // step)
    top, bottom = (min(step * (layers * n // parts), depth) for n in (part, part + 1))
    mask = create_chunks(store, (bottom - top, rows, columns), mask=True)
    blocks = boxes((slice(top, bottom), slice(0, rows), slice(0, columns)), (step,) * 3)
    for z, y, x in progress(blocks, len(blocks), "Blocks"):
        mask[z.start - top : z.stop - top, y, x] = responses(grey, detector, block, (z, y, x))
