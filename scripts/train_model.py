from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Model
from fissura.segmentation.training import train
from fissura.segmentation.weights import save_network
from fissura.workflow.fingerprints import digest
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    recipe = digest(params.settings, params.files, params.code)
    checkpoint = Path("work/models", snakemake.wildcards.name, f"{recipe}.pt")
    save_network(
        Path(outputs.weights), train(Path(inputs.data), Model(**params.settings), checkpoint)
    )
