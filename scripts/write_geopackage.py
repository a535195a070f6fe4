from pathlib import Path
from typing import TYPE_CHECKING

from fissura.exports.geopackage import write_geopackage
from fissura.formats.store import load
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    inspection = load(inputs.inspection)
    write_geopackage(Path(outputs.package), inspection.entries, inspection.frame)
