from pathlib import Path
from typing import TYPE_CHECKING

from fissura.exports.dxf import write_dxf
from fissura.exports.maps import crack_maps
from fissura.formats.store import load, save
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    inspection = load(inputs.inspection)
    maps = crack_maps(inspection, load(inputs.sketch))
    save(outputs.maps, maps)
    write_dxf(Path(outputs.drawing), inspection.entries, maps, inspection.frame.unit)
