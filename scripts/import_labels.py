from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.survey.given_labels import import_labels
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    import_labels(
        load(inputs.album), Path(inputs.labels), Path(outputs.probabilities), Path(outputs.labels)
    )
