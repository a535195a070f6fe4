from typing import TYPE_CHECKING

from fissura.config import Reconstruction
from fissura.formats.store import load, save
from fissura.survey.features import find_features
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    part = int(snakemake.wildcards.part), params.parts
    save(
        outputs.features,
        find_features(load(inputs.album), Reconstruction(**params.settings), part=part),
    )
