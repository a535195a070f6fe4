from pathlib import Path
from typing import TYPE_CHECKING

from fissura.ct.evaluation import evaluate
from fissura.formats.chunks import masks_by_method, open_chunks
from fissura.formats.store import save
from fissura.formats.tables import write_table
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    truth = open_chunks(inputs.truth)
    scores = {name: evaluate(mask, truth) for name, mask in masks_by_method(inputs.parts).items()}
    rows = ((method, *score.row()) for method, each in scores.items() for score in each)
    write_table(Path(outputs.table), ("method", "tolerance", "precision", "recall", "f1"), rows)
    save(outputs.scores, scores)
