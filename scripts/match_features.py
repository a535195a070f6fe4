from typing import TYPE_CHECKING

from fissura.formats.store import load, load_merged, save
from fissura.parallel import share
from fissura.survey.features import match_features
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    pairs = share(load(inputs.pairs), (int(snakemake.wildcards.part), params.parts))
    save(outputs.matches, match_features(load_merged(inputs.features), pairs))
