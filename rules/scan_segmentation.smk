rule gather_statistics:
    """The first pass: what a method must know of the whole volume."""
    input:
        grey=f"{SCAN_WORK}/grey.zarr",
    output:
        statistics=f"{SCAN_WORK}/{{method}}/statistics.pkl",
    log:
        f"{SCAN_LOGS}/{{method}}/gather_statistics.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(3000),
        runtime=scan_minutes(15),
    params:
        parameters=method_parameters,
        settings=scan_setting("block"),
        code=code("gather_statistics"),
    script:
        "../scripts/gather_statistics.py"


rule segment_blocks:
    """Run a method over some layers of blocks."""
    input:
        grey=f"{SCAN_WORK}/grey.zarr",
        statistics=f"{SCAN_WORK}/{{method}}/statistics.pkl",
        weights=scan_given("weights"),
    output:
        mask=directory(f"{SCAN_WORK}/{{method}}/{{part}}.zarr"),
    log:
        f"{SCAN_LOGS}/{{method}}/{{part}}/segment_blocks.log",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: 3 if wildcards.method == "auto" else 8
    resources:
        mem_mb=scan_memory(4000, 300),
        runtime=scan_minutes(200, spread=True),
        gpu=lambda wildcards: GPU * (wildcards.method in ("auto", "unet")),
    params:
        parameters=method_parameters,
        settings=scan_setting("block"),
        parts=lambda wildcards: part_count(wildcards.name, wildcards.method),
        files=lambda wildcards: path_fingerprint(scan_path(wildcards, "weights")),
        code=code("segment_blocks"),
    script:
        "../scripts/segment_blocks.py"
