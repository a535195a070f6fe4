"""A survey's report.html: one file that needs no network."""

import hashlib
from pathlib import Path

from fissura.classes import DEFECT_CLASSES
from fissura.formats.review import COLUMNS, review_row
from fissura.report.inspection import Inspection
from fissura.report.page import plotly_source, write_page
from fissura.report.photos import photos_of
from fissura.report.scene import scene_of
from fissura.report.sections import sections_of
from fissura.report.width_chart import MAX_SAMPLES, width_chart
from fissura.survey.anchors import anchor_of
from fissura.survey.sketch import Sketch

CHARTED_SAMPLES = 80_000  # of all cracks together


def _review(inspection: Inspection) -> dict[str, object]:
    """A row for every defect, so that the saved file can be filled in a spreadsheet too."""
    views = {view.name: view for view in inspection.views}
    digests = {photo.name: photo.digest for photo in inspection.record.album.photos}
    decided = [entry.decision for entry in inspection.entries if entry.decision]
    decided += [each.decision for each in inspection.unapplied]
    rows = [review_row(each.id, each.found_as, each.anchor, each) for each in decided]
    for entry in (entry for entry in inspection.entries if not entry.decision):
        anchor = anchor_of(entry, views[entry.best_photo], digests[entry.best_photo])
        rows.append(review_row(entry.id, entry.kind, anchor, None))
    return {
        "columns": COLUMNS,
        "rows": rows,
        "key": hashlib.sha256(repr(rows).encode()).hexdigest()[:16],
        "conditions": {
            e.id: inspection.grading.table_of(e.element).conditions
            for e in inspection.entries
            if e.element
        },
        "unions": [entry.id for entry in inspection.entries if entry.parts],
        "usual": inspection.grading.usual.conditions,
    }


def write_report(path: Path, inspection: Inspection, sketch: Sketch) -> None:
    entries, photos, step_mm = (
        inspection.entries,
        photos_of(inspection),
        inspection.settings.width.step_mm,
    )
    samples = min(CHARTED_SAMPLES // max(sum(bool(e.widths) for e in entries), 1), MAX_SAMPLES)
    write_page(
        path,
        "survey.html.j2",
        inspection=inspection,
        kinds=DEFECT_CLASSES,
        closeups=photos.closeups,
        charts={
            e.id: width_chart(e, step_mm, inspection.grading.table_of(e.element), samples)
            for e in entries
        },
        plotly=plotly_source(),
        data={
            "scene": scene_of(inspection, sketch),
            "review": _review(inspection),
            "photos": photos.whole,
        },
        **sections_of(inspection),
    )
