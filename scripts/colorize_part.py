from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Colorization, Sensitivity
from fissura.formats.colmap import read_views
from fissura.formats.probabilities import read_probabilities
from fissura.formats.store import load, save
from fissura.survey.colorize import colorize
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    part = int(snakemake.wildcards.part), params.parts
    views, read = (
        read_views(Path(inputs.cameras)),
        partial(read_probabilities, Path(inputs.probabilities)),
    )
    settings = Colorization(**params.settings), Sensitivity(**params.sensitivity)
    save(outputs.cloud, colorize(load(inputs.surface), views, read, *settings, part))
