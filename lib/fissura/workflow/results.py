"""Results that a run no longer makes are removed, so that none passes for current."""

import shutil
from pathlib import Path

EXPORTS = ("report.pdf", "defects.xlsx", "defects.dxf", "defects.ifc", "defects.gpkg")


def remove_exports(results: Path) -> None:
    for name in EXPORTS:
        (results / name).unlink(missing_ok=True)
    if (results / "maps").exists():
        shutil.rmtree(results / "maps")
