"""Change between generated visits, from the photos alone and with the default model.

Arguments: the seeds. Each has a first visit, one with nothing changed, and one after ageing.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import KDTree

from figures import centres, fit_to, read_table, run_project
from fissura.formats.colmap import read_views
from fissura.formats.finished import read_listed
from fissura.formats.store import load
from fissura.frame import Similarity
from fissura.polylines import resampled
from fissura.synthetic.ageing import Site, visited, write_visit

SEEDS = range(9101, 9107)  # keep these out of development
SCENES = [("wall", 0.5), ("column", 0.5), ("wall", 0.8), ("column", 0.35)]
VISITS = {"first": False, "same": False, "aged": True}
MATCH_M = 0.01


def write_visits(seed: int, folder: Path) -> tuple[dict[str, Similarity], list[Site]]:
    frames = {}
    for visit, (name, aged) in enumerate(VISITS.items()):
        made, sites = visited(seed, *SCENES[seed % len(SCENES)], visit, aged)
        frames[name] = write_visit(made, seed, visit, folder / name)
    return frames, sites


def surveys() -> dict[str, object]:
    return {
        name: {"photos": f"{name}/photos", "scale": {"positions": f"{name}/positions.csv"}}
        | ({} if name == "first" else {"previous": "first"})
        for name in VISITS
    }


def statuses(
    results: Path, name: str, frames: dict[str, Similarity], sites: list[Site]
) -> Iterator[tuple[Site, list[dict[str, str]]]]:
    """Each site's rows of changes.csv."""
    rows = read_table(results / name / "changes.csv")
    lines = {}
    for survey in (name, "first"):
        true = map(frames[survey].inverse.view, read_views(results.parents[1] / survey / "cameras"))
        fit = fit_to(read_views(results / survey / "cameras"), centres(list(true)))[0]
        for each in read_listed(results / survey, 1):
            lines[survey, str(each.id)] = fit(resampled(each.polylines, 0.002))
    places = [
        lines[name, row["id"]] if row["id"] else lines["first", row["previous_id"]] for row in rows
    ]
    for site in sites:
        index = KDTree(resampled(site.defect.polylines, 0.002))
        near = (np.median(index.query(place)[0]) < MATCH_M for place in places)
        yield (
            site,
            [
                r
                for r, is_near in zip(rows, near, strict=True)
                if is_near and r["class"] == site.defect.kind
            ],
        )


def tally(
    results: Path, frames: dict[str, Similarity], sites: list[Site]
) -> Counter[tuple[str, bool]]:
    """By case, and whether it was flagged or found. What the model misses counts as not found."""
    counts: Counter[tuple[str, bool]] = Counter()
    for row in read_table(results / "same/changes.csv"):
        counts["nothing changed", row["status"] in ("new", "grown", "gone")] += 1
    for site, rows in statuses(results, "aged", frames, sites):
        wanted = site.fate if site.fate in ("new", "gone") else "grown"
        case = f"{'crack' if site.defect.kind == 'crack' else 'area'}, {site.fate}"
        counts[case, any(row["status"] == wanted for row in rows)] += 1
    return counts


if __name__ == "__main__":
    total: Counter[tuple[str, bool]] = Counter()
    errors = []
    for seed in list(map(int, sys.argv[1:])) or SEEDS:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            truth = write_visits(seed, folder)
            targets = [f"results/surveys/{name}/changes.csv" for name in ("same", "aged")]
            if (run := run_project(folder, {"surveys": surveys()}, *targets)).returncode:
                sys.exit(run.stdout)
            total += (counts := tally(folder / "results/surveys", *truth))
            errors += [h.error / h.pixel for h in map(load, folder.glob("work/*/*/history.pkl"))]
            print(seed, dict(counts), file=sys.stderr, flush=True)
    print("| Case | Flagged or found | Of | Share |\n|---|--:|--:|--:|")
    for case in sorted({case for case, _ in total}):
        hits, count = total[case, True], total[case, True] + total[case, False]
        print(f"| {case} | {hits} | {count} | {hits / count:.1%} |")
    print(f"\nThe alignment's error is {min(errors):.2f} to {max(errors):.2f} ground pixels.")
