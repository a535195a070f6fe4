from typing import TYPE_CHECKING

from fissura.ct.methods import first_pass
from fissura.formats.chunks import open_chunks
from fissura.formats.store import save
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
    save(outputs.statistics, first_pass(open_chunks(inputs.grey), parameters, **params.settings))
