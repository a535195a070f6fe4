from pathlib import Path
from typing import TYPE_CHECKING

from fissura.exports.pdf import write_pdf
from fissura.formats.store import load
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    write_pdf(Path(outputs.report), load(inputs.inspection), load(inputs.sketch), load(inputs.maps))
