from typing import TYPE_CHECKING

from fissura.config import Doubt, Outline
from fissura.formats.store import load, save
from fissura.survey.areas import outline_areas
from fissura.survey.hollows import without_flat_spalls
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    cloud, clusters = load(inputs.cloud), load(inputs.clusters)
    areas = outline_areas(cloud, clusters, Outline(**params.settings))
    if params.doubt:
        areas = without_flat_spalls(cloud, areas, Doubt(**params.doubt))
    save(outputs.areas, areas)
