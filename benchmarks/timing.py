"""What the speed benchmarks share."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from fissura.workflow import ROOT

SEED = 77
PEERS_PYTHON = ROOT / ".venv-peers/bin/python"
Row = tuple[str, str, float, float, str]  # work, peer, the peer's seconds, ours, remark


def timed(work: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[float, Any]:
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result
