from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.cloud import write_cloud
from fissura.formats.colmap import read_views
from fissura.formats.store import load, save
from fissura.survey.colours import point_colours
from fissura.survey.coverage import coverage, in_mm
from fissura.survey.sketch import Sketch
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    cloud, drawn, frame = load(inputs.cloud), load(inputs.drawn), load(inputs.frame)
    cloud = cloud.joined(drawn) if drawn else cloud
    colours = point_colours(cloud, read_views(Path(inputs.cameras)), load(inputs.album).folder)
    sizes = partial(in_mm, cloud, frame.metres)
    write_cloud(Path(outputs.cloud), cloud, colours, load(inputs.register), frame, sizes)
    save(outputs.coverage, coverage(cloud, frame.metres))
    save(outputs.sketch, Sketch.of(cloud, colours, frame))
