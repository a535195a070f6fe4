from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fissura.cloud import Cloud
from fissura.config import Colorization, Region, Sensitivity
from fissura.formats.colmap import read_views
from fissura.formats.probabilities import read_probabilities
from fissura.formats.store import load, save
from fissura.survey.colorize import colorize
from fissura.survey.region import within
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    if inputs.parts:
        cloud = Cloud.merged(list(map(load, inputs.parts)))
    else:
        read = partial(read_probabilities, Path(inputs.probabilities))
        settings = Colorization(**params.settings), Sensitivity(**params.sensitivity)
        cloud = colorize(load(inputs.surface), read_views(Path(inputs.cameras)), read, *settings)
    if params.region:
        cloud = within(cloud, Region(**params.region), load(inputs.frame))
    save(outputs.cloud, cloud)
