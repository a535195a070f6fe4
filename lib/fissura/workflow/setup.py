"""What a run sets up before any job starts."""

import fcntl
import os
import platform
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

from fissura.workflow import ROOT

PACKAGE = Path(__file__).parents[1]


def set_environment() -> None:
    for name in ("requirements", "exports"):
        os.environ[f"FISSURA_{name.upper()}"] = str(ROOT / "envs" / f"{name}.txt")
    if not os.access(PACKAGE, os.W_OK):  # compiled kernels are kept beside their source otherwise
        os.environ.setdefault("NUMBA_CACHE_DIR", str(Path("work/kernels").resolve()))


def hold_project() -> IO[str] | None:
    """Snakemake's locks outlive a run that is killed. The system's do not, so if no other run holds
    one, Snakemake's are left over. Keep the file open."""
    with suppress(OSError):  # a file system without locks leaves it to `snakemake --unlock`
        Path(".snakemake").mkdir(exist_ok=True)
        file = Path(".snakemake/fissura.lock").open("a+")  # noqa: SIM115
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.seek(0)
            # A cluster's file system may keep each machine's locks from the others.
            if file.read() == platform.node() or not any(Path(".snakemake/locks").glob("*")):
                shutil.rmtree(".snakemake/locks", ignore_errors=True)
                file.truncate(0)
                file.write(platform.node())
                file.flush()
        fcntl.flock(file, fcntl.LOCK_SH)
        return file
    return None
