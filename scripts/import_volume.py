from pathlib import Path
from typing import TYPE_CHECKING

from fissura.ct.importing import import_volume
from fissura.formats.store import save
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    save(outputs.header, import_volume(Path(inputs.volume), Path(outputs.grey)))
