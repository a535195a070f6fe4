from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Cracks, Doubt
from fissura.formats.colmap import read_views
from fissura.formats.store import load, save
from fissura.survey.cracks import whole_cracks
from fissura.survey.joints import without_joints
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    cloud, views = load(inputs.cloud), read_views(Path(inputs.cameras))
    settings = Cracks(**params.settings), params.clustering["min_extent_px"]
    cracks = whole_cracks(cloud, load(inputs.clusters), views, load(inputs.album).grey, *settings)
    if params.doubt:
        cracks = without_joints(cloud, cracks, Doubt(**params.doubt))
    save(outputs.cracks, cracks)
