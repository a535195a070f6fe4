"""The generated source: painted damage, and real spalls moved onto sound backdrops."""

import logging
import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from fissura.classes import CLASSES, CORROSION, CRACK, SPALLING
from fissura.errors import InputError
from fissura.model_config import Model, Source
from fissura.parallel import progress
from fissura.segmentation.augment import warped
from fissura.segmentation.dataset import Pool, Sample, read_pools
from fissura.synthetic.patches import SIZE, generate

log = logging.getLogger(__name__)

GENERATED_PER_STEP, MAX_GENERATED = 0.25, 2200
ON_A_BACKDROP = 0.5
WITH_A_REAL_SPALL = 0.2
MAX_SPALL_SHARE = 0.45  # a spall that fills its photo has no edge to learn from


def _is_spall(sample: Sample) -> np.ndarray:
    return (sample.allowed & ~np.uint8(1 << SPALLING | 1 << CORROSION)) == 0


def _with_spall(base: Sample, donor: Sample, rng: Generator) -> Sample:
    fit = SIZE / max(donor.allowed.shape)
    donor = warped(donor, rng, (0.55 * fit, 1.5 * fit), SIZE)
    inside = _is_spall(donor)
    if inside.all():
        return base
    # Lit alike: the donor's sound skin takes the colour of the backdrop.
    gain = (base.pixels.mean((0, 1)) + 20) / (donor.pixels[~inside].mean(0) + 20)
    opacity = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 1.5)[..., None]
    pixels = base.pixels + (donor.pixels * np.clip(gain, 0.6, 1.6) - base.pixels) * opacity
    allowed = np.where(inside, donor.allowed, base.allowed)
    return Sample(np.clip(pixels, 0, 255).astype(np.uint8), allowed)


def generated_pool(real: list[Pool], count: int, weight: float, rng: Generator) -> Pool:
    backdrops = [sample for pool in real if pool.source.backdrop for sample in pool.samples]
    donors = [
        sample
        for pool in real
        for sample in pool.samples
        if (sample.allowed == 1 << SPALLING).any() and _is_spall(sample).mean() < MAX_SPALL_SHARE
    ]
    samples = []
    for _ in progress(range(count), count, "Generating pictures"):
        under = None
        if backdrops and rng.random() < ON_A_BACKDROP:
            backdrop = warped(backdrops[rng.integers(len(backdrops))], rng, (0.8, 2), SIZE)
            under = backdrop.pixels, (backdrop.allowed == 1 << CRACK) * np.uint8(CRACK)
        pixels, labels = generate(rng, under)
        sample = Sample(pixels, 1 << labels)
        if donors and rng.random() < WITH_A_REAL_SPALL:
            sample = _with_spall(sample, donors[rng.integers(len(donors))], rng)
        samples.append(sample)
    return Pool("generated", Source(weight=weight, zoom=(0.4, 1.8)), samples)


def training_pools(data: Path, model: Model, codes: list[int]) -> list[Pool]:
    """The sources that show any of the classes `codes`, or their absence, and the generated one."""
    real = read_pools(data, model, held_out=False)
    if not real:
        raise InputError(
            f"Every photo in {data} is held out. Add photos or lower 'held_out_share'."
        )
    bits = sum(1 << code for code in codes)
    pools = [p for p in real if any((s.allowed & bits != bits).any() for s in p.samples)]
    if not pools:
        raise InputError(f"No source in {data} labels what {model.architecture} finds. Add one.")
    if share := model.generated_share:
        count = min(math.ceil(model.steps * GENERATED_PER_STEP), MAX_GENERATED)
        weight = sum(pool.source.weight for pool in pools) * share / (1 - share)
        pools.append(generated_pool(real, count, weight, np.random.default_rng(model.seed)))
    elif not model.starts_from:
        for code in codes:
            if not any(
                (s.allowed & (1 | 1 << code) == 1 << code).any() for p in pools for s in p.samples
            ):
                raise InputError(
                    f"No mask in {data} shows {CLASSES[code]}, so the model would report none. "
                    "Add some, or raise 'generated_share'."
                )
    for pool in pools:
        log.info("%s: %d pictures", pool.name, len(pool.samples))
    return pools
