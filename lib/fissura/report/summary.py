"""What the page and the PDF say of a survey, as plain text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from fissura.classes import CLASSES, CRACK, DEFECT_CLASSES, EXPOSED_REBAR
from fissura.config import Survey
from fissura.frame import MAX_SCALE_ERROR
from fissura.grading import Limit
from fissura.register import Entry
from fissura.report.drawing import COLOURS, CONDITION_COLOURS, GREY, condition_colour
from fissura.report.inspection import Inspection
from fissura.report.page import figure, significant
from fissura.survey.condition import SIGMAS
from fissura.survey.quantities import Quantity, quantities

GOOD, DOUBTFUL, BAD = CONDITION_COLOURS[:3]
NO_SCALE = (
    "There is no scale, so lengths, widths and areas are left empty. To add one, set 'scale' and "
    "run again: printed markers, as in scale: {markers: {size_mm: 100}}, or distances, "
    "control_points, positions, gps, or the unit of given cameras."
)
PATHS = {"photos", "cameras", "surface", "labels", "probabilities", "truth", "review", "previous"}
PATHS |= {"mesh", "positions", "distances", "control_points", "condition"}


@dataclass(frozen=True)
class Cell:
    text: str
    colour: str | None = None
    strong: bool = False


@dataclass(frozen=True)
class Grid:
    head: list[str]
    rows: list[list[Cell]]
    words: list[int]  # the columns that hold text; the others hold numbers

    @classmethod
    def of(cls, head: list[str], rows: Any, *words: int) -> "Grid":
        cells = [[c if isinstance(c, Cell) else Cell(str(c or "")) for c in row] for row in rows]
        return cls(head, cells, list(words))


@dataclass(frozen=True)
class Card:
    label: Cell
    value: str
    detail: str


def named(word: str) -> str:
    return word.replace("_", " ").capitalize()


def kind_cell(kind: str) -> Cell:
    return Cell(named(kind), COLOURS[kind])


def condition_cell(inspection: Inspection, name: str | None, element: str | None = None) -> Cell:
    tables = [inspection.grading.table_of(element), *inspection.grading.tables]
    names = next((table.conditions for table in tables if name in table.conditions), None)
    return (
        Cell(name, condition_colour(names.index(name), len(names)))
        if name and names
        else Cell("Not graded", GREY)
    )


def graded_cell(inspection: Inspection, entry: Entry) -> Cell:
    """With the range, where the uncertainty straddles a limit."""
    cell, span = (
        condition_cell(inspection, entry.condition, entry.element),
        " to ".join(entry.condition_range or ()),
    )
    if not entry.condition:
        return Cell(span, GREY if span else None)
    return Cell(f"{cell.text} ({span})" if span else cell.text, cell.colour)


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


def percent(share: float) -> str:
    """Rounded down, so that nothing unseen passes for inspected."""
    return f"{int(100 * share + 1e-9)}%"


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


def coverage_grid(inspection: Inspection) -> Grid:
    shares = inspection.coverage.thinner_than
    head = ["A crack can show from a width, in mm, of", *(f"{mm:g}" for mm in shares)]
    return Grid.of(
        head,
        [["On this share of the surface", *map(percent, shares.values())]] if shares else [],
        0,
    )


def _limit_text(limit: Limit) -> str:
    size = f"{limit.size / 1e6:g} m²" if limit.measure == "area" else f"{limit.size:g} mm"
    when = f" if {limit.measure} {'≥' if limit.inclusive else '>'} {size}"
    return limit.condition + when * bool(limit.measure)


def limit_grid(inspection: Inspection) -> Grid:
    rows = []
    for table in inspection.grading.tables:
        for kind in DEFECT_CLASSES:
            texts = [_limit_text(limit) for limit in table.limits if limit.kind == kind]
            rows.append(
                [
                    table.name * (kind == DEFECT_CLASSES[0]),
                    kind_cell(kind),
                    "; ".join(texts) or "Not graded",
                ]
            )
    return Grid.of(["Table", "Class", "Suggested condition"], rows, 0, 1, 2)


def residual_grid(inspection: Inspection) -> Grid:
    rows = (
        [r.name, f"{r.error_mm:.2f}", "" if r.used else "left out"]
        for r in inspection.frame.residuals
    )
    return Grid.of(["Scale check", "Residual, mm", ""], rows, 0, 2)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Files go by their names alone, as a report is handed on."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in (None, [], "") and not (key == "gps" and not value):
            yield (
                prefix + key,
                PurePath(value).name
                if key in PATHS
                else str(value).lower()
                if isinstance(value, bool)
                else str(value),
            )


def setting_grid(inspection: Inspection) -> Grid:
    own = {
        k: v
        for k, v in inspection.record.settings.items()
        if k not in ("title", "about", "paper", "photos_per_job")
    }
    usual = dict(_flat(Survey(photos=".").model_dump(mode="json")))  # type: ignore[arg-type]
    rows = ([key, Cell(value, strong=usual.get(key) != value)] for key, value in _flat(own))
    return Grid.of(["Setting", "Value, in bold if not the default"], rows, 0, 1)


def quality(inspection: Inspection) -> list[tuple[str, str]]:
    orientation, frame, record = inspection.orientation, inspection.frame, inspection.record
    left = [
        *orientation.unregistered,
        *(n for g in orientation.split_off for n in g),
        *orientation.unreadable,
    ]
    pixels = inspection.coverage.pixel_mm
    rows = (
        ("Photos used", f"{len(orientation.used):,}"),
        ("Photos left out", f"{len(left):,}: {', '.join(left)}" if left else "none"),
        ("Taken", record.album.days),
        ("Mean reprojection error", orientation.error_px and f"{orientation.error_px:.2f} px"),
        (
            "Scale residual, RMS",
            frame.unit and frame.rms_mm is not None and f"{frame.rms_mm:.2f} mm",
        ),
        (
            "Ground pixel size",
            pixels
            and "{1:.2f} mm; {0:.2f} to {2:.2f} mm on nine tenths of the surface".format(*pixels),
        ),
        (
            "Coordinates",
            frame.grid_name
            or ("local, in " + frame.unit if frame.unit else "local, without a unit"),
        ),
        ("Model", record.model),
        ("Made by", f"Fissura {record.version}"),
    )
    return [(name, value) for name, value in rows if value and isinstance(value, str)]
