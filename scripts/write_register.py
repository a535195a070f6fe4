from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.colmap import read_views
from fissura.formats.register import write_defects, write_lines, write_widths
from fissura.formats.store import load, save
from fissura.survey.register import build_register
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
with job(snakemake):
    cloud, cracks, widths, areas = map(
        load, (inputs.cloud, inputs.cracks, inputs.widths, inputs.areas)
    )
    entries = build_register(
        cloud, cracks, widths, areas, read_views(Path(inputs.cameras)), load(inputs.frame)
    )
    save(outputs.register, entries)
    write_defects(Path(outputs.defects), entries)
    write_widths(Path(outputs.widths), entries)
    for path in map(Path, outputs.lines):
        write_lines(path, entries, path.stem)
