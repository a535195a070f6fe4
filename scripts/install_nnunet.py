from pathlib import Path
from typing import TYPE_CHECKING

from fissura.segmentation.nnunet_environment import install
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

outputs, params = snakemake.output, snakemake.params
with job(snakemake):
    install(Path(params.requirements), Path(outputs.environment))
