"""What a survey's report says first: its totals, its warnings and its worst defects."""

from collections import Counter
from collections.abc import Iterator

from fissura.classes import CLASSES, CRACK, DEFECT_CLASSES, EXPOSED_REBAR
from fissura.frame import MAX_SCALE_ERROR
from fissura.register import Entry
from fissura.report.cells import (
    BAD,
    DOUBTFUL,
    GOOD,
    Card,
    Cell,
    Grid,
    condition_cell,
    kind_cell,
    percent,
)
from fissura.report.inspection import Inspection
from fissura.survey.quantities import Quantity, quantities

NO_SCALE = (
    "There is no scale, so lengths, widths and areas are left empty. To add one, set 'scale' and "
    "run again: printed markers, as in scale: {markers: {size_mm: 100}}, or distances, "
    "control_points, positions, gps, or the unit of given cameras."
)


def _amount(quantity: Quantity, length: bool) -> str:
    value = quantity.length_m if length else quantity.area_m2
    return (
        ""
        if value is None
        else "≥ " * bool(quantity.unmeasured) + (f"{value:,.2f}" if length else f"{value:,.4f}")
    )


def class_cards(inspection: Inspection) -> Iterator[Card]:
    totals = {quantity.kind: quantity for quantity in quantities(inspection.entries)}
    rejected = {entry.kind for entry in inspection.entries if not entry.counts}
    for kind in DEFECT_CLASSES:
        if total := totals.get(kind):
            amount = _amount(total, crack := kind == CLASSES[CRACK])
            yield Card(
                kind_cell(kind),
                f"{total.count:,}",
                amount and f"{amount} {'m' if crack else 'm²'} in all",
            )
        else:
            sought = kind in inspection.record.sought
            yield Card(
                kind_cell(kind),
                "0" if sought else "?",
                "all rejected"
                if kind in rejected
                else "none found"
                if sought
                else "not looked for",
            )


def trust_cards(inspection: Inspection) -> Iterator[Card]:
    coverage, frame, entries = inspection.coverage, inspection.frame, inspection.entries
    label = Cell("Surface inspected", GOOD if coverage.seen > 0.9 else DOUBTFUL)
    yield Card(
        label,
        percent(coverage.seen),
        f"of what has a 3D surface; {percent(coverage.seen_twice)} in two or more photos",
    )
    if not frame.unit:
        yield Card(Cell("Scale", BAD), "None", "nothing is measured in millimetres")
    elif frame.sigma is None:
        yield Card(
            Cell("Scale", DOUBTFUL),
            "Not checked",
            f"the cameras are declared to be in {frame.unit}",
        )
    elif sum(residual.used for residual in frame.residuals) < 2 and frame.source == "distances":
        yield Card(Cell("Scale", DOUBTFUL), "Not checked", "it rests on one distance")
    else:
        source = (frame.source or "").replace("_", " ").replace("gps", "GPS positions")
        used, colour = (
            sum(r.used for r in frame.residuals),
            GOOD if frame.sigma < MAX_SCALE_ERROR / 4 else DOUBTFUL,
        )
        yield Card(
            Cell("Scale", colour),
            f"± {200 * frame.sigma:.2f}%",
            f"at two sigma, from {used} {source.removesuffix('s') if used == 1 else source}",
        )
    done, rejected = sum(bool(e.review) for e in entries), sum(not e.counts for e in entries)
    detail = (
        f"{rejected} rejected, and in no total"
        if done
        else "found automatically; check each before you sign"
    )
    yield Card(
        Cell("Reviewed", GOOD if done == len(entries) else DOUBTFUL),
        f"{done:,} of {len(entries):,}",
        detail if entries else "",
    )


def notes(inspection: Inspection) -> list[str]:
    texts = [] if inspection.frame.unit else [NO_SCALE]
    texts += inspection.frame.warnings() + inspection.orientation.warnings()
    if unsought := [
        k.replace("_", " ") for k in DEFECT_CLASSES if k not in inspection.record.sought
    ]:
        texts.append(
            f"Not looked for: {', '.join(unsought)}. The labels of this survey cannot show these."
        )
    if inspection.unapplied:
        texts.append(
            f"{len(inspection.unapplied)} decision(s) of the review could not be applied. "
            "They are listed below the register."
        )
    if not inspection.counted:
        none = "All defects were rejected" if inspection.entries else "No defects were found"
        texts.append(f"{none}. This says nothing about surface that the photos do not show.")
    return texts


def quantity_grid(inspection: Inspection, by_element: bool = False) -> Grid:
    elements = list(inspection.record.settings["elements"]) if by_element else []
    found = quantities(inspection.entries, inspection.grading.conditions, elements)
    rows: list[list[object]] = []
    for before, each in zip([None, *found], found, strict=False):
        same = before is not None and before.element == each.element
        rows.append(
            [
                *([""] if same else [Cell(each.element or "Elsewhere", strong=True)])[:by_element],
                "" if same and before and before.kind == each.kind else kind_cell(each.kind),
                condition_cell(inspection, each.condition, each.element),
                f"{each.count:,}",
                _amount(each, True),
                _amount(each, False),
            ]
        )
    if (areas := [q for q in found if q.net_area_m2 is not None]) and not by_element:
        short = "≥ " * any(q.unmeasured for q in found if q.kind != CLASSES[CRACK])
        total = f"{short}{sum(q.net_area_m2 or 0 for q in areas):,.4f}"
        rows.append(
            [Cell("Damaged area", strong=True), "each spot once", "", "", Cell(total, strong=True)]
        )
    head = ["Element"] * by_element + ["Class", "Condition", "Defects", "Length, m", "Area, m²"]
    return Grid.of(head, rows, *range(2 + by_element))


def _size(entry: Entry) -> float:
    """Without a scale, a lower id is a larger defect."""
    gauge = entry.decision and entry.decision.gauge_mm
    return (gauge or entry.max_width_mm or entry.area_m2 or 0) - 1e-12 * entry.id


def worst(inspection: Inspection, count: int) -> list[Entry]:
    """By condition, and in one condition the largest of each class in turn."""
    places: Counter[tuple[float, str]] = Counter()
    ranked = []
    for entry in sorted(inspection.counted, key=_size, reverse=True):
        places[key := (inspection.grading.severity(entry), entry.kind)] += 1
        ranked.append((-key[0], places[key], entry.kind != EXPOSED_REBAR, entry.id, entry))
    return [row[-1] for row in sorted(ranked)[:count]]
