# The checked configuration, and the helpers that wire it into rules.

import os
import re
import sys
import time
from functools import cache
from pathlib import Path

# A checkout runs its own library, in this process and in the jobs, whatever else is installed.
LIB = Path(str(workflow.current_basedir)).parent / "lib"
if LIB.is_dir():
    sys.path.insert(0, str(LIB))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(LIB), os.getenv("PYTHONPATH")])))

from fissura.classes import DEFECT_CLASSES
from fissura.decision import REJECTED
from fissura.errors import InputError
from fissura.formats.cameras.finding import camera_files
from fissura.formats.conditions import table_path
from fissura.formats.folders import files_in
from fissura.model_config import DEFAULT_MODEL, NNUNET_ENVIRONMENT
from fissura.section import NAME_PATTERN
from fissura.segmentation import DEFAULT_WEIGHTS
from fissura.workflow import ROOT
from fissura.workflow.checks import check_records, checked_config
from fissura.workflow.fingerprints import code_fingerprint, files_fingerprint
from fissura.workflow.job import MISTAKE, mistakes_since
from fissura.workflow.resources import Load, photos_in
from fissura.workflow.results import EXPORTS
from fissura.workflow.setup import hold_project, set_environment

set_environment()
STARTED = time.time()
HELD = workflow.is_main_process and hold_project()

try:
    SETTINGS = checked_config(config, workflow.configfiles)
    if workflow.is_main_process:
        check_records()
except InputError as error:
    sys.exit(f"{MISTAKE}{error}")
SURVEYS, MODELS = SETTINGS.surveys, SETTINGS.models

WORK, RESULTS, LOGS = (f"{top}/surveys/{{name}}" for top in ("work", "results", "logs"))
EXAMPLE = "work/examples/{name}"
ENVIRONMENT = str(ROOT / "envs" / "fissura.yaml")
NNUNET_REQUIREMENTS = ROOT / "envs" / "nnunet.txt"
MANY_THREADS = 16


wildcard_constraints:
    name=NAME_PATTERN,
    model=NAME_PATTERN,
    part=r"\d+",


onerror:
    for mistake in mistakes_since(Path("logs"), STARTED):
        print(mistake, file=sys.stderr)


def resuming(wildcards):
    """An empty input of the first rules, which turns on --rerun-incomplete, so that a killed run is
    simply run again. That setting does not yet exist while this file is read."""
    workflow.dag_settings.force_incomplete = True
    return []


def code(rule_name):
    return code_fingerprint(ROOT / "scripts" / f"{rule_name}.py")


def surveys_with(key, given=True):
    """A pattern for the surveys that set `key`, or that do not: an input replaces a rule."""
    names = [name for name, survey in SURVEYS.items() if bool(getattr(survey, key)) == given]
    return one_of(names)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def trained(nnunet):
    """So that no rule makes again the weights that a user gives."""
    return one_of(name for name in SETTINGS.trained_models if MODELS[name].is_nnunet == nnunet)


def setting(key):
    def of_survey(wildcards):
        return SURVEYS[wildcards.name].model_dump(mode="json")[key]

    return of_survey


CHECKED = ("cameras", "surface", "labels", "probabilities", "scale")


def checked(wildcards):
    survey = SURVEYS[wildcards.name]
    has_files = survey.cameras or survey.given_labels or path_of(wildcards.name, "table")
    return f"{WORK}/checked".format(name=wildcards.name) if has_files else []


def only_with(key, pattern):
    def of_survey(wildcards):
        return pattern.format(name=wildcards.name) if getattr(SURVEYS[wildcards.name], key) else []

    return of_survey


def told_unit(wildcards):
    scale = SURVEYS[wildcards.name].scale
    return scale and scale.unit


def tie_point_settings(wildcards):
    """Given cameras need tie points only to guide stereo."""
    return None if SURVEYS[wildcards.name].surface else setting("reconstruction")(wildcards)


def doubt_of_joints(wildcards):
    """A model takes joints for cracks. In users' own labels, a low vote is only a gap."""
    return None if SURVEYS[wildcards.name].labels else setting("doubt")(wildcards)


def doubt_of_flat_spalls(wildcards):
    """Stereo shows a hollow; a given surface may be too coarse to, or older than the damage."""
    return None if SURVEYS[wildcards.name].surface else setting("doubt")(wildcards)


def exported(wildcards):
    if not workflow.deployment_settings.deployment_method:
        try:
            import fissura.exports
        except ModuleNotFoundError as error:
            sys.exit(f"{MISTAKE}{error}")
    return expand([f"{RESULTS}/{file}" for file in EXPORTS], name=SURVEYS)


def listed(path):
    """A result that `snakemake --report` offers."""
    return report(path, category="{name}", labels={"file": Path(path).name})


def grading_files(wildcards):
    survey = SURVEYS[wildcards.name]
    meshes = [element.mesh for element in survey.elements.values()]
    return list(filter(None, [survey.review, *map(table_path, survey.condition_tables), *meshes]))


def grading_settings(wildcards):
    """With those that measure what an engineer draws, and what makes them a valid survey."""
    keys = {"condition", "elements", "review", "cracks", "outline", "width"}
    keys |= {"photos", "example", "cameras", "scale"}
    return SURVEYS[wildcards.name].model_dump(mode="json", include=keys)


def truth_of(name):
    survey = SURVEYS[name]
    return survey.truth or (
        survey.example and survey.scale and f"{EXAMPLE}/truth".format(name=name)
    )


def weights_of(name):
    if name == DEFAULT_MODEL:
        return DEFAULT_WEIGHTS
    made = "nnunet" if MODELS[name].architecture == "nnunet" else "weights.safetensors"
    return MODELS[name].weights or f"results/models/{name}/{made}"


def model_settings(name):
    """Only what running it needs, so that a change to its training shows through its weights."""
    model = MODELS.get(name)
    return model and model.model_dump(
        mode="json", include={"data", "weights", "exported", "nnunet"}
    )


def environment_of(name):
    model = MODELS.get(name)
    return str(NNUNET_ENVIRONMENT) if model and model.is_nnunet and not model.nnunet.python else []


def compared_models():
    try:
        SETTINGS.check_compared_splits()
    except InputError as error:
        sys.exit(f"{MISTAKE}{error}")
    return SETTINGS.compared_models


def start_of(wildcards):
    start = MODELS[wildcards.name].starts_from
    return start and weights_of(start)


def path_of(name, key):
    """A Path for what the user gives, text for what a rule makes, or None."""
    survey = SURVEYS[name]
    if key == "photos":
        return survey.photos or f"{EXAMPLE}/photos".format(name=name)
    if key == "table":
        return survey.scale and survey.scale.table
    if key == "region":
        return survey.region and survey.region.mesh
    if key == "truth":
        return truth_of(name)
    if key == "previous" and (earlier := SETTINGS.earlier_survey(name)):
        return f"{RESULTS}/survey.json".format(name=earlier)
    if key == "previous":
        return survey.previous and survey.previous / "archive.json"
    if key == "weights":
        return weights_of(survey.model)
    return getattr(survey, key)


def as_input(path):
    """The dates of users' files are left to `fingerprint`, which sees more."""
    return ancient(str(path)) if isinstance(path, Path) else path or []


def given(key):
    return lambda wildcards: as_input(path_of(wildcards.name, key))


@cache
def path_fingerprint(path, listing=files_in):
    if not isinstance(path, Path):
        return None
    return files_fingerprint([path / name for name in listing(path)] if path.is_dir() else [path])


def fingerprint(key):
    def of_survey(wildcards):
        path = path_of(wildcards.name, key)
        if key == "cameras" and path:
            return files_fingerprint(camera_files(path))
        return path_fingerprint(path, photos_in if key == "photos" else files_in)

    return of_survey
