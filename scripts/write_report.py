from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.cloud import read_cloud
from fissura.formats.colmap import read_views
from fissura.formats.store import load
from fissura.report.overview import overviews
from fissura.report.survey import write_report
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    entries, views = load(inputs.register), read_views(Path(inputs.cameras))
    pictures = overviews(*read_cloud(Path(inputs.cloud)), entries, views)
    write_report(
        Path(outputs.report),
        snakemake.wildcards.name,
        entries,
        pictures,
        load(inputs.album).folder,
        views,
        load(inputs.frame),
        load(inputs.orientation),
    )
