from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load, save
from fissura.survey.fusion import fuse
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    files = [file for folder in inputs.depths for file in sorted(Path(folder).glob("*.pkl"))]
    save(outputs.surface, fuse(lambda number: load(files[number]), len(files)))
