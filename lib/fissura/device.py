"""Where networks run, and the checkpoints of their training."""

import logging
from pathlib import Path

import torch
from torch.nn import Module
from torch.optim import Optimizer

log = logging.getLogger(__name__)


def best_device() -> tuple[torch.device, torch.dtype]:
    """The fastest device here, and bfloat16 where its hardware has it; emulation is slower."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    native = torch.cpu._is_avx512_bf16_supported()
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


def resume(checkpoint: Path, network: Module, optimizer: Optimizer) -> int:
    """Load `checkpoint` if it exists. Returns the steps that are done."""
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, best_device()[0], weights_only=True)
    network.load_state_dict(saved["network"])
    optimizer.load_state_dict(saved["optimizer"])
    log.info("Resuming after step %d", saved["done"])
    return int(saved["done"])


def save_checkpoint(checkpoint: Path, network: Module, optimizer: Optimizer, done: int) -> None:
    state = {"network": network.state_dict(), "optimizer": optimizer.state_dict(), "done": done}
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)
