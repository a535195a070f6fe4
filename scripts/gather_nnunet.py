from pathlib import Path
from typing import TYPE_CHECKING

from fissura.segmentation.nnunet import gather
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    gather(list(map(Path, inputs.folds)), Path(outputs.folder))
