from pathlib import Path
from typing import TYPE_CHECKING

from fissura.ct.comparison import read_background, volumes
from fissura.formats.store import save
from fissura.scan_config import Comparison
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs = snakemake.input, snakemake.output
params, wildcards = snakemake.params, snakemake.wildcards
with job(snakemake):
    settings = Comparison(**params.settings)
    background = (
        read_background(Path(inputs.background), settings.size) if inputs.background else None
    )
    for path, test in ((outputs.training, False), (outputs.test, True)):
        save(path, volumes(settings, int(wildcards.width), test, background))
