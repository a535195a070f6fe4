from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.chunks import Layers
from fissura.formats.marks import read_marks
from fissura.formats.store import load
from fissura.report.scan import Finding, write_scan_report
from fissura.scan_config import Scan
from fissura.workflow.job import job
from fissura.workflow.results import tidy_scan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params, wildcards = (
    snakemake.input,
    snakemake.output,
    snakemake.params,
    snakemake.wildcards,
)
with job(snakemake):
    scan, scores = Scan(**params.settings), load(inputs.scores) if inputs.scores else {}
    findings = {
        method: Finding(read_marks(marks), load(cracks), scores.get(method, []))
        for method, marks, cracks in zip(scan.methods, inputs.marks, inputs.cracks, strict=True)
    }
    grey, truth = Layers([inputs.grey]), Layers([inputs.truth]) if inputs.truth else None
    header = load(inputs.header)
    write_scan_report(Path(outputs.report), wildcards.name, scan, header, grey, truth, findings)
    tidy_scan(Path(outputs.report).parent, scan)
