"""Training the default network, with checkpoints that an interrupted run resumes from."""

import logging
import math
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from fissura.config import Model
from fissura.errors import InputError
from fissura.segmentation import DEFAULT_WEIGHTS
from fissura.segmentation.augment import crop
from fissura.segmentation.dataset import Pool, read_pools
from fissura.segmentation.generated import generated_pool
from fissura.segmentation.loss import partial_loss
from fissura.segmentation.network import Network, best_device, normalised
from fissura.segmentation.weights import imagenet_network, load_network

log = logging.getLogger(__name__)

BATCH = 6
CHECKPOINT_STEPS = 100
WARM_UP_SHARE = 0.03
USES_PER_GENERATED, MAX_GENERATED = 6, 4000


def _batch(pools: list[Pool], rng: Generator) -> tuple[torch.Tensor, torch.Tensor]:
    weights = np.array([pool.source.weight for pool in pools])
    # Evenly spaced draws give every batch about the same mix, which steadies its normalisation.
    draws = (np.arange(BATCH) + rng.random(BATCH)) / BATCH
    crops = []
    for index in np.searchsorted(np.cumsum(weights) / weights.sum(), draws):
        pool = pools[index]
        crops.append(crop(pool.samples[rng.integers(len(pool.samples))], rng, pool.source.zoom))
    return (
        torch.from_numpy(np.stack([c.pixels for c in crops])),
        torch.from_numpy(np.stack([c.allowed for c in crops])),
    )


def _training_pools(data: Path, model: Model) -> list[Pool]:
    pools = read_pools(data, model, held_out=False)
    if not pools:
        raise InputError(
            f"Every photo in {data} is held out. Add photos or lower 'held_out_share'."
        )
    if share := model.generated_share:
        count = min(math.ceil(model.steps * BATCH * share / USES_PER_GENERATED), MAX_GENERATED)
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
    device, dtype = best_device()
    torch.manual_seed(model.seed)
    network = _first_network(model.start)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]
        log.info("Resuming after step %d", done)

    losses = []
    for step in range(done, model.steps):
        progress = (step + 1) / (model.steps + 1)
        optimizer.param_groups[0]["lr"] = model.learning_rate * min(
            progress / WARM_UP_SHARE, (1 + math.cos(math.pi * progress)) / 2
        )
        pixels, allowed = _batch(pools, np.random.default_rng([model.seed, step]))
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            logits = network(normalised(pixels.to(device), dtype))
        loss = partial_loss(logits, allowed.to(device))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_STEPS == 0:
            recent = np.mean(losses[-CHECKPOINT_STEPS:])
            log.info("Step %d of %d: loss %.3f", step + 1, model.steps, recent)
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            torch.save({**state, "done": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    return network
