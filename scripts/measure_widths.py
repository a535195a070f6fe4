from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Width
from fissura.formats.colmap import read_views
from fissura.formats.store import load, save
from fissura.survey.width import measure_widths
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    cloud, cracks, views = load(inputs.cloud), load(inputs.cracks), read_views(Path(inputs.cameras))
    read, metres = load(inputs.album).grey, load(inputs.frame).metres
    save(
        outputs.widths,
        measure_widths(cloud, cracks, views, read, Width(**params.settings), metres),
    )
