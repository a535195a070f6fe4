from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.report.comparison import write_comparison, write_comparison_tables
from fissura.scan_config import Comparison
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    outcomes = list(map(load, inputs.outcomes))
    write_comparison_tables(outcomes, *map(Path, (outputs.scores, outputs.curves, outputs.presets)))
    write_comparison(Path(outputs.report), outcomes, Comparison(**params.settings))
