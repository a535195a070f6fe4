from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import load
from fissura.survey.given_labels import import_labels, import_probabilities
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    convert = import_labels if inputs.labels else import_probabilities
    given = Path(inputs.labels or inputs.probabilities)
    convert(load(inputs.album), given, Path(outputs.probabilities), Path(outputs.labels))
