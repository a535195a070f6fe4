from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Example
from fissura.synthetic.example import write_example
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

outputs, params = snakemake.output, snakemake.params
with job(snakemake):
    write_example(Example(**params.settings), Path(outputs.photos), Path(outputs.truth))
