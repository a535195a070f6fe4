from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Reconstruction
from fissura.formats.colmap import write_model
from fissura.formats.store import load, load_merged, save
from fissura.survey.features import Matched
from fissura.survey.reconstruction import reconstruct
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    found = inputs.matches and Matched(load_merged(inputs.features), load_merged(inputs.matches))
    model, orientation = reconstruct(load(inputs.album), Reconstruction(**params.settings), found)
    orientation.log()
    write_model(Path(outputs.cameras), model)
    save(outputs.orientation, orientation)
