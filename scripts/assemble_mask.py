from pathlib import Path
from typing import TYPE_CHECKING

from fissura.ct.assembly import assemble
from fissura.formats.chunks import Layers
from fissura.formats.store import load, save
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    voxel_mm = params.settings["voxel_mm"] or load(inputs.header).voxel_mm
    save(outputs.counts, assemble(Layers(inputs.parts), Path(outputs.mask), voxel_mm))
