from pathlib import Path
from typing import TYPE_CHECKING

from fissura.ct.importing import imported_sources
from fissura.ct.training import train, training_patches
from fissura.scan_config import ScanModel
from fissura.workflow.fingerprints import digest
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

outputs, params, wildcards = snakemake.output, snakemake.params, snakemake.wildcards
with job(snakemake):
    model, work = ScanModel(**params.settings), Path("work/scan_models", wildcards.name)
    with imported_sources(model, work) as (labelled, uncracked):
        patches = training_patches(model, labelled, uncracked)
    checkpoint = work / f"{digest(params.settings, params.files, params.code)}.pt"
    train(model, patches, checkpoint, Path(outputs.weights))
