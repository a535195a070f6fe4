"""The comparison of image models: its two tables and its page."""

from collections import defaultdict
from pathlib import Path

from fissura.formats.tables import write_table
from fissura.report.page import write_page
from fissura.segmentation.scores import SCORE_COLUMNS
from fissura.survey.evaluation import EVALUATION_COLUMNS


def write_model_comparison(folder: Path, scores: list[tuple], evaluations: list[tuple]) -> None:
    """A score begins with its model, and an evaluation with its survey and model."""
    write_table(folder / "scores.csv", ("model", *SCORE_COLUMNS), scores)
    write_table(folder / "evaluation.csv", ("survey", "model", *EVALUATION_COLUMNS), evaluations)
    photos: dict[tuple, dict] = defaultdict(dict)
    for model, *row, value in scores:
        photos[tuple(row)][model] = value
    surveys: dict[str, dict] = defaultdict(lambda: defaultdict(dict))
    for survey, model, kind, tolerance, *pair in evaluations:
        surveys[survey][model, tolerance][kind] = [n if n == n else None for n in pair]
    models = list(dict.fromkeys(row[0] for row in scores))
    kinds = list(dict.fromkeys(row[2] for row in evaluations))
    tables = {"photos": photos, "models": models, "surveys": surveys, "kinds": kinds}
    write_page(folder / "report.html", "models.html.j2", **tables)
