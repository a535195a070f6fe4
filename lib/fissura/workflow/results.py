"""Results that a run no longer makes are removed, so that none passes for current."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from fissura.config import Survey
from fissura.scan_config import METHODS, Scan

METHOD_FILES = ["cracks.csv", "apertures.csv", "specimen.csv", "cracks.ply", "ids.tif"]
METHOD_FILES += ["mask.tif", "mask.vti", "aperture.tif", "aperture.vti"]
EXPORTS = ("report.pdf", "defects.xlsx", "defects.dxf", "defects.ifc", "defects.gpkg")


def _remove(results: Path, names: Iterable[str]) -> None:
    for path in (results / name for name in names):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)


def tidy_survey(results: Path, survey: Survey) -> None:
    """Before a new report, which the exports are made from."""
    unmade = ["changes.csv"] * (not survey.previous) + ["evaluation.csv"] * (not survey.has_truth)
    _remove(results, [*EXPORTS, "maps", *unmade])


def tidy_scan(results: Path, scan: Scan) -> None:
    unmade = (
        f"{method}/{name}" for method in set(METHODS) - set(scan.methods) for name in METHOD_FILES
    )
    _remove(results, [*unmade, *["evaluation.csv"] * (not (scan.truth or scan.example))])
