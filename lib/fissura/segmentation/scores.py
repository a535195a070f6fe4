"""How well a model labels the photos that training held out."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import disk, skeletonize

from fissura.classes import CLASSES, CORROSION, CRACK, SPALLING
from fissura.parallel import mapped
from fissura.segmentation.dataset import Pool
from fissura.segmentation.interface import Segmenter

SCORE_COLUMNS = ("source", "figure", "photos", "value")
CENTRE_LINE_TOLERANCE_PX = 4
FALSE_DEFECT_PX = 50  # a photo with fewer marked pixels counts as clean
FIGURES = {
    "crack_centre_line_iou": [CRACK],
    "spalling_with_rebar_iou": [SPALLING, CORROSION],
    "corrosion_iou": [CORROSION],
}


def overlap(labels: NDArray, allowed: NDArray, codes: list[int]) -> tuple[int, int]:
    """Intersection and union for some classes together, over the pixels whose truth is known."""
    bits = np.uint8(sum(1 << code for code in codes))
    true = allowed & ~bits == 0
    found = np.isin(labels, codes) & (true | (allowed & bits == 0))
    if codes != [CRACK]:
        return (found & true).sum(), (found | true).sum()
    found, true = skeletonize(found), skeletonize(true)
    reach = disk(CENTRE_LINE_TOLERANCE_PX)
    near_found, near_true = (cv2.dilate(line.astype(np.uint8), reach) > 0 for line in (found, true))
    return (true & near_found).sum(), true.sum() + (found & ~near_true).sum()


def score(segmenter: Segmenter, pools: list[Pool]) -> list[tuple[str, str, int, float]]:
    """Per source: the classes that it shows, and false alarms on its sound photos."""
    rows = []
    for pool in pools:
        pairs = list(
            mapped(lambda s: (segmenter(s.pixels).labels(), s.allowed), pool.samples, pool.name)
        )
        for figure, codes in FIGURES.items():
            bit = 1 << codes[0]
            judged = [
                (labels, allowed)
                for labels, allowed in pairs
                if (allowed[allowed & 1 > 0] & bit == 0).any()
            ]
            if CLASSES[codes[0]] in segmenter.finds and any(
                (allowed == bit).any() for _, allowed in judged
            ):
                both, either = np.sum([overlap(*pair, codes) for pair in judged], axis=0)
                rows.append((pool.name, figure, len(judged), round(both / either, 3)))
        alarms = [
            np.count_nonzero(labels) > FALSE_DEFECT_PX for labels, a in pairs if (a & 1).all()
        ]
        if alarms:
            rows.append((pool.name, "false_alarm_share", len(alarms), round(np.mean(alarms), 3)))
    return rows
