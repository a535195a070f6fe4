from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Scale
from fissura.formats.colmap import read_model, views_of
from fissura.formats.frame import write_cameras, write_frame
from fissura.formats.store import load, save
from fissura.survey.scale import fit_frame
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    model = read_model(Path(inputs.cameras))
    scale = params.settings and Scale(**params.settings)
    frame = fit_frame(scale, views_of(model), load(inputs.album))
    frame.log()
    save(outputs.frame, frame)
    write_frame(Path(outputs.json), frame)
    write_cameras(Path(outputs.cameras), model, frame)
