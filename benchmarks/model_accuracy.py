"""The shipped model's scores on the test photos, and on the source that it never saw."""

import os
import sys
from pathlib import Path

import yaml

from fissura.config import parse
from fissura.segmentation import DEFAULT_WEIGHTS
from fissura.segmentation.dataset import read_pools
from fissura.segmentation.scores import score
from fissura.segmentation.segmenters import opened
from fissura.workflow import ROOT

# Training held out more. The rest of those served to choose inference's constants.
TEST_SHARE, TEST_HAIRLINES = 0.15, "val_"

if __name__ == "__main__":
    recipe = yaml.safe_load((ROOT / "config/default_model.yaml").read_text())
    recipe["models"]["shipped"]["held_out_share"] = TEST_SHARE
    recipe["models"]["shipped"]["sources"]["uav75"]["held_out"] = TEST_HAIRLINES
    if not (data := os.environ.get("FISSURA_DATA")):
        sys.exit()
    pools = read_pools(
        Path(data, "labelled_photos"), parse(recipe).models["shipped"], held_out=True
    )
    with opened(DEFAULT_WEIGHTS, photos=sum(len(pool.samples) for pool in pools)) as segmenter:
        for row in score(segmenter, pools):
            print("|", " | ".join(map(str, row)), "|")
