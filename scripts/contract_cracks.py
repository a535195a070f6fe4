from typing import TYPE_CHECKING

from fissura.formats.store import load, save
from fissura.survey.centre_line import trace_cracks
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    save(outputs.cracks, trace_cracks(load(inputs.cloud), load(inputs.clusters)))
