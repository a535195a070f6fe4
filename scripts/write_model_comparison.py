from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.report.models import write_model_comparison
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):

    def rows(paths: list[str], depth: int) -> list[tuple]:
        """Each after the names of its folders."""
        return [(*Path(p).parts[-1 - depth : -1], *row) for p in paths for row in load(p)]

    folder = Path(outputs.report).parent
    write_model_comparison(folder, rows(inputs.scores, 1), rows(inputs.evaluations, 2))
