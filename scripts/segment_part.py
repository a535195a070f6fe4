from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.model_config import Model
from fissura.segmentation.albums import segment_part
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, params = snakemake.input, snakemake.params
with job(snakemake):
    part = int(snakemake.wildcards.part), params.parts
    model = Path(inputs.weights), params.model and Model(**params.model), params.cached_by
    segment_part(load(inputs.album), *model, Path(inputs.album).with_name("cache"), part)
