from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Survey
from fissura.formats.colmap import read_views
from fissura.formats.finished import Record, described_model, digest_of, write_record
from fissura.formats.probabilities import read_sought
from fissura.formats.store import load, save
from fissura.report.inspection import Inspection
from fissura.report.survey import write_report
from fissura.workflow.job import job
from fissura.workflow.results import tidy_survey

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    tidy_survey(Path(outputs.report).parent, Survey(**params.settings))
    model = described_model(params.settings["model"], inputs.weights and Path(inputs.weights))
    sought, album = read_sought(Path(inputs.probabilities)), load(inputs.album)
    review = params.settings["review"] and digest_of(Path(params.settings["review"]))
    record = Record(snakemake.wildcards.name, model, sought, params.settings, album, review)
    grading, unapplied = load(inputs.review)
    inspection = Inspection(
        record,
        load(inputs.register),
        read_views(Path(inputs.cameras)),
        load(inputs.frame),
        load(inputs.orientation),
        load(inputs.coverage),
        grading,
        unapplied,
        load(inputs.history) if inputs.history else None,
    )
    write_report(Path(outputs.report), inspection, load(inputs.sketch))
    save(outputs.inspection, inspection)
    write_record(Path(outputs.record), record)
