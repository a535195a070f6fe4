"""The words and tables of a survey's report, which the page and the PDF share."""

from typing import Any

from fissura.register import Entry
from fissura.report.cells import graded_cell, kind_cell
from fissura.report.change_summary import (
    alignment_text,
    caption,
    change_cards,
    change_grid,
    change_notes,
)
from fissura.report.inspection import Inspection
from fissura.report.quality import coverage_grid, limit_grid, quality, residual_grid, setting_grid
from fissura.report.sheets import headline, measures, register_grid, review_text, unapplied_grid
from fissura.report.summary import class_cards, notes, quantity_grid, trust_cards, worst

WORST = 4


def _sheet(inspection: Inspection, entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "kind": kind_cell(entry.kind),
        "condition": graded_cell(inspection, entry),
        "headline": headline(entry),
        "measures": measures(inspection, entry),
        "review": review_text(entry),
        "note": entry.decision.note if entry.decision else "",
    }


def sections_of(inspection: Inspection) -> dict[str, Any]:
    settings, history, days = (
        inspection.record.settings,
        inspection.history,
        inspection.record.album.days,
    )
    count = len(inspection.orientation.used)
    return {
        "title": inspection.title,
        "subtitle": f"Damage survey from {count:,} photos"
        + f", taken {days}" * bool(days)
        + ", within the configured region alone" * bool(settings["region"]),
        "about": list(settings["about"].items()),
        "class_cards": list(class_cards(inspection)),
        "trust_cards": list(trust_cards(inspection)),
        "notes": notes(inspection),
        "quantities": quantity_grid(inspection),
        "elements": quantity_grid(inspection, by_element=True) if settings["elements"] else None,
        "worst": [entry.id for entry in worst(inspection, WORST)],
        "sheets": {str(entry.id): _sheet(inspection, entry) for entry in inspection.entries},
        "register": register_grid(inspection),
        "unapplied": unapplied_grid(inspection),
        "change": history
        and {
            "text": alignment_text(inspection, history),
            "notes": list(change_notes(inspection, history)),
            "cards": change_cards(history),
            "table": change_grid(inspection, history),
            "captions": {
                str(n): caption(history.changes[n], inspection.metres) for n in history.pictures
            },
        },
        "coverage": coverage_grid(inspection),
        "quality": quality(inspection),
        "limits": limit_grid(inspection),
        "residuals": residual_grid(inspection),
        "settings": setting_grid(inspection),
    }
