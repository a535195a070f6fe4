"""Parameters that make Snakemake rerun a rule for changes that it cannot see.

It ignores the modules that a script imports, and an input replaced by a file with an older date.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^\s*from fissura\.([\w.]+) import", re.MULTILINE)
BESIDE = re.compile(r'"(\w+\.(?:html|svg)\.j2|\w+\.(?:js|css|typ)|\w+_driver\.py)"')
# Settings reach a rule as parameters of their own, and logging changes no result.
WITHOUT_EFFECT = {
    "config",
    "model_config",
    "scan_config",
    "section",
    "errors",
    "parallel",
    "workflow.job",
}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's digest, and the project's files that it uses."""
    text = path.read_text("utf-8")
    modules = (
        PACKAGE.joinpath(*m.split(".")) for m in IMPORT.findall(text) if m not in WITHOUT_EFFECT
    )
    uses = [
        module / "__init__.py" if module.is_dir() else module.with_suffix(".py")
        for module in modules
    ]
    for name in BESIDE.findall(text):
        uses.append(PACKAGE / "report" / name if name.endswith(".j2") else path.with_name(name))
    return digest(text), uses


def sources(script: Path) -> set[Path]:
    """The script, and every file of the library that it reaches."""
    found, waiting = set(), [script]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _read(path)[1]
    return found


def code_fingerprint(script: Path) -> str:
    return digest(sorted(_read(path)[0] for path in sources(script)))


def files_fingerprint(paths: Iterable[Path]) -> str:
    """Names, sizes and dates: a different date counts whether it is later or earlier."""
    stats = ((path, path.stat()) for path in paths if path.exists())
    return digest([(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in stats])
