from pathlib import Path
from typing import TYPE_CHECKING

from fissura.model_config import Model
from fissura.segmentation.nnunet import plan
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    plan(Path(inputs.data), Model(**params.settings), Path(outputs.preprocessed))
