"""Training the default network, with checkpoints that an interrupted run resumes from."""

import logging
import math
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from fissura.config import Model
from fissura.device import best_device, resume, save_checkpoint
from fissura.errors import InputError
from fissura.segmentation import DEFAULT_WEIGHTS
from fissura.segmentation.augment import crop
from fissura.segmentation.dataset import Pool, read_pools
from fissura.segmentation.generated import generated_pool
from fissura.segmentation.loss import partial_loss
from fissura.segmentation.network import Network, normalised
from fissura.segmentation.weights import imagenet_network, load_network

log = logging.getLogger(__name__)

# A step's crops, as (count, size). Small ones are varied enough to learn the normalisation from.
# But a network that has only seen small crops leans on their borders, and fails inside a photo.
FIRST_CROPS, LATER_CROPS = [(8, 256)], [(1, 640), (3, 288)]
FIRST_SHARE = 0.35  # of the steps, unless training starts from the shipped weights
LATER_RATE = 0.3  # a fixed normalisation does not absorb large steps
CHECKPOINT_STEPS = 100
WARM_UP_SHARE = 0.03
GENERATED_PER_STEP, MAX_GENERATED = 0.5, 2500


def _batch(pools: list[Pool], rng: Generator, count: int, size: int) -> tuple[Tensor, Tensor]:
    weights = np.array([pool.source.weight for pool in pools])
    # Evenly spaced draws give every batch about the same mix of sources.
    draws = (np.arange(count) + rng.random(count)) / count
    crops = []
    for index in np.searchsorted(np.cumsum(weights) / weights.sum(), draws):
        pool = pools[index]
        crops.append(
            crop(pool.samples[rng.integers(len(pool.samples))], rng, pool.source.zoom, size)
        )
    return (
        torch.from_numpy(np.stack([c.pixels for c in crops])),
        torch.from_numpy(np.stack([c.allowed for c in crops])),
    )


def _loss(network: Network, batches: list[tuple[Tensor, Tensor]]) -> Tensor:
    device, dtype = best_device()
    with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        logits = [network(normalised(pixels.to(device), dtype)) for pixels, _ in batches]
    return partial_loss(
        torch.cat([part.transpose(0, 1).flatten(1) for part in logits], 1),
        torch.cat([allowed.flatten() for _, allowed in batches]).to(device),
    )


def _training_pools(data: Path, model: Model) -> list[Pool]:
    pools = read_pools(data, model, held_out=False)
    if not pools:
        raise InputError(
            f"Every photo in {data} is held out. Add photos or lower 'held_out_share'."
        )
    if share := model.generated_share:
        count = min(math.ceil(model.steps * GENERATED_PER_STEP), MAX_GENERATED)
        weight = sum(pool.source.weight for pool in pools) * share / (1 - share)
        pools.append(generated_pool(pools, count, weight, np.random.default_rng(model.seed)))
    for pool in pools:
        log.info("%s: %d pictures", pool.name, len(pool.samples))
    return pools


def _first_network(start: str) -> Network:
    if start == "default":
        return load_network(DEFAULT_WEIGHTS)
    return imagenet_network() if start == "imagenet" else Network()


def train(data: Path, model: Model, checkpoint: Path) -> Network:
    """Train as `model` says, going on from `checkpoint` if it exists."""
    pools = _training_pools(data, model)
    device = best_device()[0]
    torch.manual_seed(model.seed)
    network = _first_network(model.start)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    losses = []
    for step in range(resume(checkpoint, network, optimizer), model.steps):
        progress = (step + 1) / (model.steps + 1)
        first = model.start != "default" and progress < FIRST_SHARE
        rate = min(progress / WARM_UP_SHARE, (1 + math.cos(math.pi * progress)) / 2)
        optimizer.param_groups[0]["lr"] = model.learning_rate * rate * (1 if first else LATER_RATE)
        network.train(first)  # which only decides whether the normalisation still moves
        rng = np.random.default_rng([model.seed, step])
        loss = _loss(
            network, [_batch(pools, rng, *c) for c in (FIRST_CROPS if first else LATER_CROPS)]
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_STEPS == 0:
            recent = np.mean(losses[-CHECKPOINT_STEPS:])
            log.info("Step %d of %d: loss %.3f", step + 1, model.steps, recent)
            save_checkpoint(checkpoint, network, optimizer, step + 1)
    return network
