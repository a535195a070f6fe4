from typing import TYPE_CHECKING

from fissura.segmentation.imagenet import imagenet_file
from fissura.workflow.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    imagenet_file()
