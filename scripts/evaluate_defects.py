from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.colmap import read_views
from fissura.formats.probabilities import read_sought
from fissura.formats.store import load
from fissura.formats.tables import write_table
from fissura.survey.evaluation import EVALUATION_COLUMNS, evaluate
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    views = read_views(Path(inputs.cameras))
    rows = evaluate(load(inputs.register), Path(inputs.truth), views, load(inputs.frame))
    sought = read_sought(Path(inputs.probabilities))
    write_table(Path(outputs.table), EVALUATION_COLUMNS, [r for r in rows if r[0] in sought])
