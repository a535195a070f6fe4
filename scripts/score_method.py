from typing import TYPE_CHECKING

from fissura.ct.comparison import Outcome, trials
from fissura.formats.store import load, save
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, wildcards = snakemake.input, snakemake.output, snakemake.wildcards
with job(snakemake):
    tuned = load(inputs.tuned)
    scored = trials(tuned, load(inputs.test))
    save(outputs.outcome, Outcome(wildcards.method, int(wildcards.width), tuned, scored))
