from pathlib import Path
from typing import TYPE_CHECKING

from fissura.model_config import Model
from fissura.segmentation.training import train
from fissura.segmentation.weights import save_network
from fissura.workflow.fingerprints import digest, files_fingerprint
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    model, start = Model(**params.settings), Path(inputs.start) if inputs.start else None
    recipe = digest(
        params.settings, params.files, params.code, start and files_fingerprint([start])
    )
    checkpoint = Path("work/models", snakemake.wildcards.name, f"{recipe}.pt")
    network = train(Path(inputs.data), model, checkpoint, start)
    save_network(Path(outputs.weights), network, model.architecture, model.size)
