# The helpers that wire scans into rules.

import math
from functools import cache

from fissura.ct import SHIPPED
from fissura.scan_config import LEARNT, METHODS, Comparison

SCANS, SCAN_MODELS = SETTINGS.scans, SETTINGS.scan_models
COMPARISON = SETTINGS.ct_comparison or Comparison()
SCAN_WORK, SCAN_RESULTS, SCAN_LOGS = (
    f"{top}/scans/{{name}}" for top in ("work", "results", "logs")
)


wildcard_constraints:
    method="|".join(METHODS),
    part=r"\d+",
    width=r"\d+",


def scan_setting(*keys):
    def of_scan(wildcards):
        return SCANS[wildcards.name].model_dump(mode="json", include=set(keys))

    return of_scan


def method_parameters(wildcards):
    return SCANS[wildcards.name].parameters_of(wildcards.method).model_dump(mode="json")


def scan_path(wildcards, key):
    """A Path for what the user gives, text for what a rule makes, or None."""
    scan = SCANS[wildcards.name]
    if key != "weights":
        made = scan.example and f"{SCAN_WORK}/example/{key}.tif".format(name=wildcards.name)
        return getattr(scan, key) or made
    if model := scan.models.get(wildcards.method):
        return SCAN_MODELS[model].weights or f"results/scan_models/{model}/weights.safetensors"
    return shipped_weights(wildcards)


def shipped_weights(wildcards):
    return SHIPPED / f"{wildcards.method}.safetensors" if wildcards.method in LEARNT else None


def scan_given(key):
    return lambda wildcards: as_input(scan_path(wildcards, key))


def scan_fingerprint(key):
    return lambda wildcards: path_fingerprint(scan_path(wildcards, key))


@cache
def part_count(name):
    """From the file's header, so that a dry run shows every job."""
    from fissura.formats.volumes import volume_shape

    scan = SCANS[name]
    shape = volume_shape(scan.volume) if scan.volume else (scan.example.size,) * 3
    return min(math.ceil(math.prod(shape) / scan.voxels_per_job), math.ceil(shape[0] / scan.block))


def mask_parts(name, method):
    return [f"work/scans/{name}/{method}/{part}.zarr" for part in range(part_count(name))]


def all_mask_parts(wildcards):
    methods = SCANS[wildcards.name].methods
    return [path for method in methods for path in mask_parts(wildcards.name, method)]


def per_method(pattern):
    return lambda wildcards: expand(
        pattern, name=wildcards.name, method=SCANS[wildcards.name].methods
    )


def with_truth(pattern):
    def of_scan(wildcards):
        return pattern.format(name=wildcards.name) if scan_path(wildcards, "truth") else []

    return of_scan


def training_files(wildcards):
    model = SCAN_MODELS[wildcards.name]
    pairs = [path for pair in model.labelled for path in (pair.volume, pair.truth)]
    return [*pairs, *model.uncracked]
