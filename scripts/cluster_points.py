from typing import TYPE_CHECKING

from fissura.config import Clustering
from fissura.formats.store import load, save
from fissura.survey.cluster import cluster
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    save(outputs.clusters, cluster(load(inputs.cloud), Clustering(**params.settings)))
