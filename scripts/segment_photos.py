from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.model_config import Model
from fissura.segmentation.albums import segment_album
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    model = Path(inputs.weights), params.model and Model(**params.model), params.code
    segment_album(load(inputs.album), *model, Path(outputs.probabilities), Path(outputs.labels))
