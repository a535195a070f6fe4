"""What every script does round its one call: logging, threads and the reporting of mistakes."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fissura.errors import InputError

MISTAKE = "Cannot go on: "


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Fissura's messages reach the console and the log; libraries' chatter only the log."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = str(snakemake.threads)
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
    except Exception:
        traceback.print_exc(file=console)
        console.flush()
        raise


def mistakes_since(logs: Path, start: float) -> list[str]:
    """The mistakes that jobs reported, to repeat below Snakemake's account of the failure."""
    recent = (path for path in sorted(logs.rglob("*.log")) if path.stat().st_mtime >= start)
    lines = (line for path in recent for line in path.read_text(errors="replace").splitlines())
    return [line for line in lines if line.startswith(MISTAKE)]
