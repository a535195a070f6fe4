from pathlib import Path
from typing import TYPE_CHECKING

from fissura.config import Survey
from fissura.decision import Unapplied
from fissura.formats.colmap import read_views
from fissura.formats.register import write_register
from fissura.formats.store import load, save
from fissura.survey.condition import Grading, graded
from fissura.survey.quantities import quantities
from fissura.survey.register import build_register
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    settings, views = Survey(**params.settings), read_views(Path(inputs.cameras))
    cloud, frame = load(inputs.cloud), load(inputs.frame)
    cracks, widths, areas = map(load, (inputs.cracks, inputs.widths, inputs.areas))
    entries = build_register(cloud, cracks, widths, areas, views, frame)
    unapplied: list[Unapplied] = []
    drawn = None
    if settings.review:
        from fissura.formats.review import read_review
        from fissura.survey.remeasuring import Remeasurer
        from fissura.survey.review import reviewed

        tool = Remeasurer(cloud, load(inputs.surface), views, load(inputs.album), frame, settings)
        entries, unapplied = reviewed(entries, read_review(settings.review), tool)
        drawn = tool.added
    grading = Grading.read(settings.condition, settings.elements)
    entries = graded(entries, grading, settings.elements, frame, settings.review)
    save(outputs.register, entries)
    save(outputs.review, (grading, unapplied))
    save(outputs.drawn, drawn)
    totals = quantities(entries, grading.conditions, list(settings.elements))
    write_register(Path(outputs.defects).parent, entries, totals)
