from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Stereo
from fissura.formats.colmap import read_model, read_skews
from fissura.formats.store import load, save
from fissura.survey.stereo import depth_maps
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    part = int(snakemake.wildcards.part), params.parts
    model, skews = read_model(Path(inputs.cameras)), read_skews(Path(inputs.cameras))
    maps = depth_maps(model, load(inputs.album).folder, Stereo(**params.settings), skews, part)
    Path(outputs.depths).mkdir(parents=True)
    for number, depths in enumerate(maps):
        save(Path(outputs.depths, f"{number:06}.pkl"), depths)
