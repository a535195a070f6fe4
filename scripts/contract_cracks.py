from typing import TYPE_CHECKING

from fissura.config import Doubt
from fissura.formats.store import load, save
from fissura.survey.centre_line import trace_cracks
from fissura.survey.joints import without_joints
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    cloud = load(inputs.cloud)
    lines = trace_cracks(cloud, load(inputs.clusters))
    save(outputs.cracks, without_joints(cloud, lines, Doubt(**params.settings)))
