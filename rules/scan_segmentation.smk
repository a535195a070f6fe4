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
        runtime=estimate(60),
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
    threads: 8
    resources:
        mem_mb=estimate(6000),
        runtime=estimate(120),
    params:
        parameters=method_parameters,
        settings=scan_setting("block"),
        parts=lambda wildcards: part_count(wildcards.name),
        files=scan_fingerprint("weights"),
        code=code("segment_blocks"),
    script:
        "../scripts/segment_blocks.py"


rule assemble_mask:
    """Stack the parts into one TIFF."""
    input:
        header=f"{SCAN_WORK}/header.pkl",
        parts=lambda wildcards: mask_parts(wildcards.name, wildcards.method),
    output:
        mask=f"{SCAN_RESULTS}/{{method}}/mask.tif",
        counts=f"{SCAN_WORK}/{{method}}/counts.pkl",
    log:
        f"{SCAN_LOGS}/{{method}}/assemble_mask.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=estimate(4000),
        runtime=estimate(30),
    params:
        settings=scan_setting("voxel_mm"),
        code=code("assemble_mask"),
    script:
        "../scripts/assemble_mask.py"
