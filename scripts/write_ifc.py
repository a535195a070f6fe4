from pathlib import Path
from typing import TYPE_CHECKING

from fissura.exports.ifc import write_ifc
from fissura.formats.store import load
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    write_ifc(Path(outputs.model), load(inputs.inspection))
