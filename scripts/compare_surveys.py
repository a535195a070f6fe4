from pathlib import Path
from typing import TYPE_CHECKING

from fissura.change.comparison import compared
from fissura.change.epoch import Epoch
from fissura.change.findings import COLUMNS
from fissura.formats.archive import read_earlier
from fissura.formats.probabilities import read_sought
from fissura.formats.register import row_of, write_rows
from fissura.formats.store import load, save
from fissura.report.changes import history_of
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    results, record = read_earlier(Path(params.previous))
    earlier = Epoch(results, record.album, record.sought)
    later = Epoch(
        Path(inputs.cloud).parent, load(inputs.album), read_sought(Path(inputs.probabilities))
    )
    found = compared(earlier, later, params.previous)
    rows = (row_of(COLUMNS, change.cells(later.metres)) for change in found.changes)
    write_rows(Path(outputs.table), COLUMNS, rows)
    save(outputs.history, history_of(found, record))
