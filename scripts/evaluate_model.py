from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Survey
from fissura.formats.colmap import read_views
from fissura.formats.probabilities import read_sought
from fissura.formats.store import load, save
from fissura.survey.evaluation import evaluate
from fissura.survey.trial import register_with
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    probabilities, frame = Path(inputs.probabilities), load(inputs.frame)
    scene = load(inputs.album), read_views(Path(inputs.cameras)), load(inputs.surface), frame
    entries = register_with(probabilities, Survey(**params.settings), *scene)
    rows = evaluate(entries, Path(inputs.truth), read_views(Path(inputs.placed)), frame)
    save(outputs.rows, [row for row in rows if row[0] in read_sought(probabilities)])
