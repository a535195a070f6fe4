# The helpers that wire scans into rules.

import math
from functools import cache

from fissura.ct import AUTO_TILE, SHIPPED
from fissura.scan_config import LEARNT, METHODS, Comparison

SCANS, SCAN_MODELS = SETTINGS.scans, SETTINGS.scan_models
COMPARISON = SETTINGS.ct_comparison or Comparison()
SCAN_WORK, SCAN_RESULTS, SCAN_LOGS = (
    f"{top}/scans/{{name}}" for top in ("work", "results", "logs")
)


wildcard_constraints:
    method="|".join(METHODS),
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


@cache
def described(path, dataset=None):
    from fissura.formats.volumes import described_volume

    return described_volume(path, dataset)


def volume_fingerprint(path, dataset=None):
    """A header's voxels lie in another file, and a Zarr's description in hidden ones."""
    if not isinstance(path, Path):
        return None
    file = described(path, dataset)
    return path_fingerprint(path), files_fingerprint(file.files[:1]), file.shape, file.voxel_mm


def shape_of(name):
    """From the file's header, so that a dry run shows every job."""
    scan = SCANS[name]
    whole = described(scan.volume, scan.dataset).shape if scan.volume else (scan.example.size,) * 3
    return [len(range(n)[axis]) for n, axis in zip(whole, scan.region.box)]


def scan_minutes(per_gigavoxel, spread=False):
    def of_scan(wildcards, attempt):
        parts = part_count(wildcards.name, wildcards.method) if spread else 1
        return round(
            attempt * (5 + per_gigavoxel * math.prod(shape_of(wildcards.name)) / 1e9 / parts)
        )

    return of_scan


def scan_memory(base, slices):
    """In MB, for a job that holds so many bytes for each voxel of a slice."""

    def of_scan(wildcards, attempt):
        return round(attempt * (base + slices * math.prod(shape_of(wildcards.name)[1:]) / 1e6))

    return of_scan


@cache
def part_count(name, method):
    scan, shape = SCANS[name], shape_of(name)
    layers = math.ceil(shape[0] / (AUTO_TILE if method == "auto" else scan.block))
    return min(math.ceil(math.prod(shape) / scan.voxels_per_job), layers)


def mask_parts(wildcards):
    return expand(
        rules.segment_blocks.output.mask,
        **wildcards,
        part=range(part_count(wildcards.name, wildcards.method)),
    )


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
