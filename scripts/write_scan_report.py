from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.chunks import masks_by_method, open_chunks
from fissura.formats.store import load
from fissura.report.scan import write_scan_report
from fissura.scan_config import Scan
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params, wildcards = (
    snakemake.input,
    snakemake.output,
    snakemake.params,
    snakemake.wildcards,
)
with job(snakemake):
    masks = masks_by_method(inputs.parts)
    write_scan_report(
        Path(outputs.report),
        wildcards.name,
        Scan(**params.settings),
        load(inputs.header),
        open_chunks(inputs.grey),
        masks,
        dict(zip(masks, map(load, inputs.counts), strict=True)),
        open_chunks(inputs.truth) if inputs.truth else None,
        load(inputs.scores) if inputs.scores else {},
    )
