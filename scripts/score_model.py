from pathlib import Path
from typing import TYPE_CHECKING

from fissura.formats.store import save
from fissura.formats.tables import write_table
from fissura.model_config import Model
from fissura.segmentation.dataset import read_pools
from fissura.segmentation.scores import SCORE_COLUMNS, score
from fissura.segmentation.segmenters import opened
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake):
    pools = read_pools(Path(inputs.data), Model(**params.settings), held_out=True)
    with opened(
        Path(inputs.weights), params.model and Model(**params.model), snakemake.threads
    ) as segmenter:
        rows = score(segmenter, pools)
    save(outputs.rows, rows)
    write_table(Path(outputs.scores), SCORE_COLUMNS, rows)
