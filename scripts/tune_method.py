from typing import TYPE_CHECKING

from fissura.ct.tuning import tune
from fissura.formats.store import load, save
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, wildcards = snakemake.input, snakemake.output, snakemake.wildcards
with job(snakemake):
    volumes = list(load(inputs.training).values())
    save(outputs.tuned, tune(wildcards.method, int(wildcards.width), volumes))
