"""A scan's report.html."""

import math
from collections.abc import Mapping
from pathlib import Path

from numpy.typing import NDArray

from fissura.ct.blocks import Volume
from fissura.ct.evaluation import Score
from fissura.ct.importing import Header
from fissura.report.page import write_page
from fissura.report.slices import FALSE, MARKED, MISSED, cut, grey_picture, overlay, telling_slices
from fissura.scan_config import Scan


def write_scan_report(
    path: Path,
    name: str,
    scan: Scan,
    header: Header,
    grey: Volume,
    masks: Mapping[str, Volume],
    counts: dict[str, list[NDArray]],
    truth: Volume | None,
    scores: dict[str, list[Score]],
) -> None:
    voxel_mm = scan.voxel_mm or header.voxel_mm
    sides = [n * size for n, size in zip(header.shape, voxel_mm or (1, 1, 1), strict=True)]
    views = []
    for axis, index in enumerate(telling_slices(list(counts.values()))):
        true = None if truth is None else cut(truth, axis, index)
        height, width = (side for other, side in enumerate(sides) if other != axis)
        views.append(
            {
                "title": f"{'zyx'[axis]} = {index}",
                "aspect": width / height,
                "grey": grey_picture(cut(grey, axis, index)),
                "overlays": {m: overlay(cut(mask, axis, index), true) for m, mask in masks.items()},
            }
        )
    write_page(
        path,
        "scan.html.j2",
        name=name,
        scan=scan,
        header=header,
        voxel_mm=voxel_mm,
        voxels=math.prod(header.shape),
        marked={method: int(each[0].sum()) for method, each in counts.items()},
        scores=scores,
        views=views,
        colours={"marked": MARKED, "false": FALSE, "missed": MISSED},
    )
