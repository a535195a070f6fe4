rule generate_scan:
    """Make the built-in scan: generated concrete with cracks, and their truth."""
    output:
        volume=f"{SCAN_WORK}/example/volume.tif",
        truth=f"{SCAN_WORK}/example/truth.tif",
    log:
        f"{SCAN_LOGS}/generate_scan.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(6000),
        runtime=estimate(5),
    params:
        settings=scan_setting("example", "crack_width"),
        code=code("generate_scan"),
    script:
        "../scripts/generate_scan.py"


rule import_volume:
    """Bring the volume to the common grey scale, in a chunked store."""
    input:
        volume=scan_given("volume"),
        resuming=resuming,
    output:
        grey=directory(f"{SCAN_WORK}/grey.zarr"),
        header=f"{SCAN_WORK}/header.pkl",
    log:
        f"{SCAN_LOGS}/import_volume.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scan_memory(1500, 300),
        runtime=scan_minutes(10),
    params:
        settings=scan_setting("region", "dataset"),
        files=lambda wildcards: volume_fingerprint(
            scan_path(wildcards, "volume"), SCANS[wildcards.name].dataset
        ),
        code=code("import_volume"),
    script:
        "../scripts/import_volume.py"


rule import_truth:
    """Bring the true mask into a chunked store."""
    input:
        truth=scan_given("truth"),
    output:
        truth=directory(f"{SCAN_WORK}/truth.zarr"),
    log:
        f"{SCAN_LOGS}/import_truth.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scan_memory(1500, 300),
        runtime=scan_minutes(10),
    params:
        settings=scan_setting("region"),
        files=lambda wildcards: volume_fingerprint(scan_path(wildcards, "truth")),
        code=code("import_truth"),
    script:
        "../scripts/import_truth.py"
