from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.cloud import write_cloud
from fissura.formats.colmap import read_views
from fissura.formats.store import load, save
from fissura.survey.colours import point_colours
from fissura.survey.coverage import coverage, in_mm
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    cloud = load(inputs.cloud)
    colours = point_colours(cloud, read_views(Path(inputs.cameras)), load(inputs.album).folder)
    entries, frame = load(inputs.register), load(inputs.frame)
    write_cloud(Path(outputs.cloud), cloud, colours, entries, frame, in_mm(cloud, frame.metres))
    save(outputs.coverage, coverage(cloud, frame.metres))
