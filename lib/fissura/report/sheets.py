"""What a survey's report says of each defect."""

from fissura.register import Entry
from fissura.report.cells import (
    Grid,
    graded_cell,
    kind_cell,
    named,
)
from fissura.report.inspection import Inspection
from fissura.report.page import figure, significant
from fissura.survey.condition import SIGMAS


def width_text(entry: Entry, brief: bool = False) -> str:
    """The one that sets its condition. A brief one has its unit in place of its uncertainty."""
    if entry.decision and entry.decision.gauge_mm is not None:
        return f"{entry.decision.gauge_mm:.2f}{' mm' * brief} (gauge)"
    return _photo_width(entry, brief)


def _photo_width(entry: Entry, brief: bool = False) -> str:
    if entry.max_width_mm is None:
        return ""
    sigma = entry.max_width_sigma_mm or 0
    return f"{entry.max_width_mm:.2f} " + ("mm" if brief else f"± {SIGMAS * sigma:.2f}")


def headline(entry: Entry) -> str:
    parts = (
        (width_text(entry, brief=True), "wide"),
        (figure(entry.length_m, 2), "m long"),
        (figure(entry.area_m2, 4), "m²"),
        (figure(entry.max_depth_mm, 0), "mm deep"),
    )
    return ", ".join(f"{value} {unit}" for value, unit in parts if value)


def measures(inspection: Inspection, entry: Entry) -> list[tuple[str, str]]:
    decision, unit = entry.decision, inspection.frame.unit
    rows = (
        ("Element", entry.element, ""),
        ("Greatest width", _photo_width(entry), " mm"),
        ("Mean width", figure(entry.mean_width_mm, 2), " mm"),
        ("Gauge reading", decision and figure(decision.gauge_mm, 2), " mm"),
        ("Length", figure(entry.length_m, 3), " m"),
        ("Branches", entry.branches, ""),
        ("From vertical", figure(entry.direction_deg, 0), "°"),
        ("Area", figure(entry.area_m2, 4), " m²"),
        ("Diameter", figure(entry.diameter_m, 3), " m"),
        ("Perimeter", figure(entry.perimeter_m, 3), " m"),
        ("Greatest depth", figure(entry.max_depth_mm, 0), " mm"),
        ("Volume", entry.volume_m3 and significant(1e6 * entry.volume_m3), " cm³"),
        ("Made of", ", ".join(map(str, entry.parts)), ""),
        ("Position", unit and ", ".join(f"{value:.3f}" for value in entry.position), f" {unit}"),
        ("Confidence", figure(entry.confidence, 2), ""),
        ("Seen in", entry.views, " photo" + "s" * (entry.views != 1)),
        ("Best photo", entry.best_photo, ""),
    )
    return [(name, f"{value}{unit}") for name, value, unit in rows if value]


def review_text(entry: Entry) -> str:
    if not (decision := entry.decision):
        return "Rejected with its parts" if entry.review else "Not reviewed"
    text = f"{named(entry.review or 'noted')} by {decision.reviewer} on {decision.date[:10]}"
    text += f", from {named(decision.found_as or '').lower()}" * (
        decision.found_as not in (None, entry.kind)
    )
    return text + ", who set its condition" * bool(entry.counts and decision.condition)


def register_grid(inspection: Inspection) -> Grid:
    rows = (
        (
            e.id,
            kind_cell(e.kind),
            graded_cell(inspection, e),
            width_text(e),
            figure(e.length_m, 3),
            figure(e.area_m2, 4),
            figure(e.max_depth_mm, 0),
            e.review,
        )
        for e in inspection.entries
    )
    head = ["Id", "Class", "Condition", "Width, mm", "Length, m", "Area, m²", "Depth, mm", "Review"]
    return Grid.of(head, rows, 1, 2, 7)


def unapplied_grid(inspection: Inspection) -> Grid:
    rows = (
        (
            d.id,
            kind_cell(d.found_as or d.new_kind or ""),
            named(d.verdict or "noted"),
            d.reviewer,
            d.date[:10],
            d.note,
            d.anchor.photo,
            named(reason),
        )
        for d, reason in ((each.decision, each.reason) for each in inspection.unapplied)
    )
    return Grid.of(
        ["Id", "Class", "Decision", "By", "On", "Note", "Photo", "Why it is not applied"],
        rows,
        *range(1, 8),
    )
