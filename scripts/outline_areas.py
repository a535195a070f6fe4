from typing import TYPE_CHECKING

from fissura.config import Outline
from fissura.formats.store import load, save
from fissura.survey.areas import outline_areas
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    cloud, clusters = load(inputs.cloud), load(inputs.clusters)
    save(outputs.areas, outline_areas(cloud, clusters, Outline(**params.settings)))
