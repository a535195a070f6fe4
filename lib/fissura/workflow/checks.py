"""The configuration of a run, checked before any job starts."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from fissura.config import Config, Survey, parse
from fissura.errors import InputError
from fissura.formats.cameras.finding import camera_source
from fissura.formats.conditions import SHIPPED, read_conditions, table_path
from fissura.formats.folders import find_class_images, find_labels, find_photos
from fissura.formats.nnunet import read_model_folder
from fissura.formats.tables import read_positions
from fissura.workflow import ROOT

EXAMPLES = ROOT / "config" / "config.yaml"


def _check_path(key: str, path: Path | None, kind: str, written: list[Path]) -> None:
    if path is None:
        return
    if not {"file": path.is_file, "folder": path.is_dir, "file or folder": path.exists}[kind]():
        raise InputError(
            f"{key}: there is no {kind} {path}. "
            f"Paths are relative to the working directory, {Path.cwd()}."
        )
    for folder in written:
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{key}: {path} lies in {folder}, which the workflow overwrites. "
                "Copy it elsewhere, and give the copy."
            )
        if folder.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f"{key}: {path} contains {folder}, so the workflow would write among your files. "
                "Move them to a folder of their own."
            )


def _written(config: Config) -> list[Path]:
    folders = [f"surveys/{name}" for name in config.surveys] + ["ct_comparison", "model_comparison"]
    folders += [f"scans/{name}" for name in config.scans]
    folders += [f"models/{name}" for name, model in config.models.items() if model.data]
    folders += [f"scan_models/{n}" for n, model in config.scan_models.items() if not model.weights]
    return [Path(top, folder) for top in ("work", "results") for folder in folders]


def _check_volume(
    key: str,
    volume: Path | None,
    truth: Path | None,
    written: list[Path],
    dataset: str | None = None,
) -> tuple[int, ...] | None:
    for path in (volume, truth):
        _check_path(key, path, "file or folder", written)
    if not volume:
        return None
    from fissura.formats.volumes import described_volume

    file = described_volume(volume, dataset)
    for path in file.files[:1]:
        _check_path(key, path, "file", written)
    if truth and (shape := described_volume(truth).shape) != file.shape:
        raise InputError(
            f"{key}: {truth} has the shape {shape} (z, y, x), but {volume} has "
            f"{file.shape}. Give a truth with a value for each voxel."
        )
    return file.shape


def _check_scans(config: Config, written: list[Path]) -> None:
    for name, scan in config.scans.items():
        shape = _check_volume(f"scans.{name}", scan.volume, scan.truth, written, scan.dataset)
        for axis, (_, end) in scan.region.bounds.items():
            size = scan.example.size if scan.example else (shape or ())["zyx".index(axis)]
            if end > size:
                raise InputError(
                    f"scans.{name}.region.{axis} ends at {end}, but {scan.volume or 'the example'} "
                    f"has {size} voxels along {axis}. Mend it."
                )
    for name, model in config.scan_models.items():
        _check_path(f"scan_models.{name}.weights", model.weights, "file", written)
        for pair in model.labelled:
            _check_volume(f"scan_models.{name}.labelled", pair.volume, pair.truth, written)
        for path in model.uncracked:
            _check_volume(f"scan_models.{name}.uncracked", path, None, written)
    if config.ct_comparison:
        _check_volume("ct_comparison.background", config.ct_comparison.background, None, written)


def _check_grading(key: str, survey: Survey, written: list[Path]) -> None:
    for name in survey.condition_tables:
        if not table_path(name).exists():
            shipped = ", ".join(sorted(path.stem for path in SHIPPED.glob("*.csv")))
            raise InputError(
                f"{key}.condition: there is no file {name}. Give one, or one of {shipped}."
            )
        _check_path(f"{key}.condition", table_path(name), "file", written)
        read_conditions(name)
    if survey.review:
        from fissura.formats.review import read_review

        read_review(survey.review)


def _check_surveys(config: Config, written: list[Path]) -> None:
    for name, survey in config.surveys.items():
        scale = survey.scale
        for key, path, kind in (
            ("photos", survey.photos, "folder"),
            ("cameras", survey.cameras, "file or folder"),
            ("surface", survey.surface, "file"),
            ("labels", survey.labels, "folder"),
            ("probabilities", survey.probabilities, "folder"),
            ("scale", scale.table if scale else None, "file"),
            ("region.mesh", survey.region.mesh if survey.region else None, "file"),
            ("truth", survey.truth, "folder"),
            ("review", survey.review, "file"),
            *(("elements", element.mesh, "file") for element in survey.elements.values()),
        ):
            _check_path(f"surveys.{name}.{key}", path, kind, written)
        if survey.photos:
            photos = find_photos(survey.photos)
            if survey.labels:
                find_labels(survey.labels, photos)
            if survey.probabilities:
                find_class_images(survey.probabilities, photos)
        _check_grading(f"surveys.{name}", survey, written)
        if survey.previous and not config.earlier_survey(name):
            if not (survey.previous / "archive.json").is_file():
                raise InputError(
                    f"surveys.{name}.previous: {survey.previous} is neither a survey of this "
                    "project nor a folder that `fissura archive` made. Name one."
                )
            _check_path(f"surveys.{name}.previous", survey.previous, "folder", written)
        if survey.cameras:
            camera_source(survey.cameras)
        if scale and scale.positions:
            read_positions(scale.positions)
    for name, model in config.models.items():
        _check_path(f"models.{name}.data", model.data, "folder", written)
        _check_path(f"models.{name}.weights", model.weights, "file or folder", written)
        if model.nnunet.python and not model.nnunet.python.is_file():
            raise InputError(f"models.{name}.nnunet.python: there is no {model.nnunet.python}.")
        if model.weights and model.is_nnunet:
            read_model_folder(model.weights, model.nnunet.labels)


def _check_repeats(node: yaml.Node | None, file: object) -> None:
    """YAML keeps only the last of a repeated key, which would silently drop a survey or a scale."""
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value in seen:
            line = key.start_mark.line + 1
            raise InputError(f"{file}, line {line}: '{key.value}' is given twice. Keep one.")
        seen.add(key.value)
        _check_repeats(value, file)


def checked_config(given: Mapping[str, Any], files: Sequence[object]) -> Config:
    """What Snakemake read from `files` and the command line; the examples only if that is nothing.

    Snakemake's own `configfile:` would merge the examples into a user's project.
    """
    if not given and not files:
        if Path("config.yaml").exists() and Path.cwd() != ROOT:
            raise InputError(
                "config.yaml was not passed to Snakemake. Add --configfile config.yaml."
            )
        given, files = yaml.safe_load(EXAMPLES.read_text("utf-8")), [EXAMPLES]
    config = parse(given, " and ".join(dict.fromkeys(map(str, files))) or "--config")
    _check_surveys(config, _written(config))
    _check_scans(config, _written(config))
    for file in (Path(str(file)) for file in files):
        if file.suffix != ".json" and file.exists():
            _check_repeats(yaml.compose(file.read_bytes(), yaml.SafeLoader), file)
    return config


def check_records() -> None:
    """Without its records, Snakemake would pass old results as current, whatever has changed."""
    records = chain(Path(".snakemake").glob("metadata/*"), Path(".snakemake").glob("*.db"))
    made = chain(Path("work/surveys").glob("*/album.pkl"), Path("work/scans").glob("*/header.pkl"))
    if any(made) and not any(records):
        raise InputError(
            "work/ is here without .snakemake/, which records how it was made. "
            "Copy that folder too, or delete work/ and results/ to start afresh."
        )
