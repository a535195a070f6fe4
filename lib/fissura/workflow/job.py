"""What every script does round its one call: logging, threads and the reporting of mistakes."""

import errno
import gc
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from fissura.errors import InputError

MISTAKE = "Cannot go on: "
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS")


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Fissura's messages reach the console and the log; libraries' chatter only the log."""
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(snakemake.threads)))
    threadpool_limits(1, "blas")  # the stages bring their own threads, which its would fight
    gc.freeze()  # or each collection, and the exit, would walk through all the libraries
    start, before = time.monotonic(), time.process_time()
    console = os.fdopen(os.dup(2), "w")
    with Path(snakemake.log[0]).open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    subject = " ".join(snakemake.wildcards) or snakemake.rule
    to_console = logging.StreamHandler(console)
    to_console.setFormatter(logging.Formatter(f"{subject}: %(message)s"))
    log = logging.getLogger("fissura")
    log.handlers, log.propagate = [to_console, logging.StreamHandler(sys.stderr)], False
    log.setLevel(logging.INFO)
    try:
        yield
    except InputError as error:
        log.error("%s%s", MISTAKE, error)
        sys.exit(1)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            log.error("%sthe disk is full. Make room, and run again.", MISTAKE)
            sys.exit(1)
        traceback.print_exc(file=console)
        console.flush()
        raise
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(
        f"Took {time.monotonic() - start:.2f} s and {time.process_time() - before:.2f} s of CPU on "
        f"{snakemake.threads} threads, after {before:.2f} s to start; "
        f"{peak:.0f} MB of {snakemake.resources.get('mem_mb')} asked for."
    )


def mistakes_since(logs: Path, start: float) -> list[str]:
    """The mistakes that jobs reported, to repeat below Snakemake's account of the failure."""
    recent = (path for path in sorted(logs.rglob("*.log")) if path.stat().st_mtime >= start)
    lines = (line for path in recent for line in path.read_text(errors="replace").splitlines())
    return [line for line in lines if line.startswith(MISTAKE)]
