from typing import TYPE_CHECKING

from fissura.formats.store import load_merged, save
from fissura.survey.features import photo_pairs
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    save(outputs.pairs, photo_pairs(load_merged(inputs.features), params.settings["neighbours"]))
