from pathlib import Path
from typing import TYPE_CHECKING

from fissura.model_config import Model
from fissura.segmentation.nnunet import train_fold
from fissura.workflow.fingerprints import digest
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    name, fold = snakemake.wildcards.name, int(snakemake.wildcards.fold)
    state = Path("work/models", name, digest(params.settings, params.files, params.code, fold))
    train_fold(Model(**params.settings), fold, Path(inputs.preprocessed), state, Path(outputs.fold))
