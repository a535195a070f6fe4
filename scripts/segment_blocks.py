from pathlib import Path
from typing import TYPE_CHECKING

from fissura.ct.methods import detector_for
from fissura.ct.parts import segment_part
from fissura.formats.chunks import open_chunks
from fissura.formats.store import load
from fissura.scan_config import PARAMETERS
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params, wildcards = (
    snakemake.input,
    snakemake.output,
    snakemake.params,
    snakemake.wildcards,
)
with job(snakemake):
    parameters = PARAMETERS[wildcards.method](**params.parameters)
    weights = Path(inputs.weights) if inputs.weights else None
    detector = detector_for(parameters, load(inputs.statistics), weights)
    grey, block = open_chunks(inputs.grey), params.settings["block"]
    segment_part(grey, detector, block, int(wildcards.part), params.parts, Path(outputs.mask))
