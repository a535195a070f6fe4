"""The report of a survey with 2,000 defects on 200 photos, made without the stages before it."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fissura.camera import Lens
from fissura.classes import DEFECT_CLASSES
from fissura.config import Survey
from fissura.formats.finished import Record
from fissura.formats.images import write_jpeg
from fissura.formats.photos import Album, Photo
from fissura.frame import Frame
from fissura.orientation import Orientation
from fissura.register import Entry, WidthSample
from fissura.report.inspection import Inspection
from fissura.report.survey import write_report
from fissura.survey.condition import Grading, graded
from fissura.survey.coverage import Coverage
from fissura.survey.sketch import MAX_POINTS, Sketch
from fissura.synthetic.canvas import noise
from fissura.synthetic.damage import blob, crack_path
from fissura.synthetic.photography import looking

DEFECTS, LENGTH_M, HEIGHT_M = 2000, 40, 5
LENS = Lens("SIMPLE_PINHOLE", 1600, 1200, (1600, 800, 600))


def _entry(number: int, rng: np.random.Generator, view_name: str, middle: np.ndarray) -> Entry:
    start, kind = middle[::2] + rng.uniform(-0.2, 0.2, 2), "crack" if number % 4 else "spalling"
    flat = blob(rng, start, rng.uniform(0.05, 0.2, 2))
    if kind == "crack":
        flat = crack_path(rng, start - 0.3, start + rng.uniform(0, 0.4, 2), 0.004, 0.2)
    line = np.insert(flat, 1, 0, axis=1)
    normals = [np.tile([0, -1.0, 0], (len(line), 1))]
    entry = Entry(
        number, kind, 0.9, line[len(line) // 2], [line], 4, view_name, normals, 1e-3, np.arange(1)
    )
    if kind != "crack":
        return replace(entry, area_m2=0.05, perimeter_m=0.9, diameter_m=0.3, max_depth_mm=20)
    widths = rng.lognormal(-0.5, 0.7) * np.exp(np.cumsum(rng.normal(0, 0.06, len(line[::2]))))
    samples = [
        WidthSample(p, mm, 0.1 + mm / 20, view_name)
        for p, mm in zip(line[::2], widths, strict=True)
    ]
    return replace(
        entry,
        widths=samples,
        length_m=0.8,
        mean_width_mm=widths.mean(),
        max_width_mm=widths.max(),
        max_width_sigma_mm=0.1,
    )


def write_large_report(folder: Path, photos: int = 200) -> Path:
    """The sketch is as large as that of any cloud past a million points."""
    rng = np.random.default_rng(0)
    grain = (128 + 25 * noise(rng, (1200, 1600), 30, 5, 0.9)).clip(0, 255).astype(np.uint8)
    write_jpeg(folder / "0.jpg", np.dstack([grain] * 3), 92)
    targets = rng.uniform(0, [LENGTH_M, 0, HEIGHT_M], (photos, 3))
    views = [looking(f"{n}.jpg", LENS, at - [0, 1.6, 0], at) for n, at in enumerate(targets)]
    for view in views[1:]:
        shutil.copy(folder / "0.jpg", folder / view.name)
    entries = [
        _entry(n + 1, rng, views[n % photos].name, targets[n % photos]) for n in range(DEFECTS)
    ]
    ones, frame, grading = (
        np.ones(MAX_POINTS),
        Frame(unit="m"),
        Grading.read("aashto_reinforced", {}),
    )
    points = rng.uniform(0, [LENGTH_M, 0, HEIGHT_M], (MAX_POINTS, 3))
    colours = rng.integers(100, 160, (MAX_POINTS, 1), np.uint8).repeat(3, 1)
    sketch = Sketch(points, np.outer(ones, [0, -1, 0]), colours, ones, ones, ones / 1000, ones)
    album = Album(folder, [Photo(view.name, LENS.size, "", "0" * 64, 1) for view in views])
    record = Record(
        "bridge",
        "default",
        list(DEFECT_CLASSES),
        Survey(photos=folder).model_dump(mode="json"),
        album,
    )
    orientation, coverage = Orientation(album.names, []), Coverage(1, 1, {})
    entries = graded(entries, grading, {}, frame)
    write_report(
        folder / "report.html",
        Inspection(record, entries, views, frame, orientation, coverage, grading),
        sketch,
    )
    return folder / "report.html"


def large_report(scratch: Path) -> Iterator[tuple[str, ...]]:
    from playwright.sync_api import sync_playwright

    start, path = time.perf_counter(), write_large_report(scratch)
    written = time.perf_counter() - start
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        loaded = time.perf_counter() - start
        page.wait_for_selector("#view[data-ready]")
        drawn = time.perf_counter() - start
    yield f"{DEFECTS:,}", *(f"{v:.1f}" for v in (written, path.stat().st_size / 1e6, loaded, drawn))
