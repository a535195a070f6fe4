from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.segmentation.albums import segment_album
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    probabilities = Path(outputs.probabilities)
    cache = probabilities.with_name("cache")
    segment_album(
        load(inputs.album),
        Path(inputs.weights),
        params.code,
        cache,
        probabilities,
        Path(outputs.labels),
    )
