from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.photos import read_album
from fissura.formats.store import save
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    save(outputs.album, read_album(Path(inputs.photos)))
