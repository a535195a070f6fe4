rule measure_cracks:
    """Join the parts' voxels into cracks, and measure those."""
    input:
        header=f"{SCAN_WORK}/header.pkl",
        parts=mask_parts,
    output:
        marks=f"{SCAN_WORK}/{{method}}/marks.bin",
        cracks=f"{SCAN_WORK}/{{method}}/cracks.pkl",
        table=f"{SCAN_RESULTS}/{{method}}/cracks.csv",
        apertures=f"{SCAN_RESULTS}/{{method}}/apertures.csv",
        specimen=f"{SCAN_RESULTS}/{{method}}/specimen.csv",
    log:
        f"{SCAN_LOGS}/{{method}}/measure_cracks.log",
    group:
        group_of("cracks")
    conda:
        ENVIRONMENT
    threads: 6
    resources:
        mem_mb=scan_memory(2000, 200),
        runtime=scan_minutes(10),
    params:
        settings=scan_setting("voxel_mm"),
        code=code("measure_cracks"),
    script:
        "../scripts/measure_cracks.py"


rule export_cracks:
    """The mask, the ids, the aperture map and the mesh."""
    input:
        header=f"{SCAN_WORK}/header.pkl",
        marks=f"{SCAN_WORK}/{{method}}/marks.bin",
        cracks=f"{SCAN_WORK}/{{method}}/cracks.pkl",
    output:
        mask=f"{SCAN_RESULTS}/{{method}}/mask.tif",
        ids=f"{SCAN_RESULTS}/{{method}}/ids.tif",
        aperture=f"{SCAN_RESULTS}/{{method}}/aperture.tif",
        mask_vti=f"{SCAN_RESULTS}/{{method}}/mask.vti",
        aperture_vti=f"{SCAN_RESULTS}/{{method}}/aperture.vti",
        mesh=f"{SCAN_RESULTS}/{{method}}/cracks.ply",
    log:
        f"{SCAN_LOGS}/{{method}}/export_cracks.log",
    group:
        group_of("cracks")
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scan_memory(2000, 200),
        runtime=scan_minutes(10),
    params:
        code=code("export_cracks"),
    script:
        "../scripts/export_cracks.py"


rule evaluate_masks:
    """Compare each method's mask with the truth."""
    input:
        marks=per_method(rules.measure_cracks.output.marks),
        truth=f"{SCAN_WORK}/truth.zarr",
    output:
        table=f"{SCAN_RESULTS}/evaluation.csv",
        scores=f"{SCAN_WORK}/scores.pkl",
    log:
        f"{SCAN_LOGS}/evaluate_masks.log",
    group:
        group_of("cracks")
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scan_memory(2000, 200),
        runtime=scan_minutes(10),
    params:
        settings=scan_setting("methods"),
        code=code("evaluate_masks"),
    script:
        "../scripts/evaluate_masks.py"


rule write_scan_report:
    """The page for a person to read."""
    input:
        grey=f"{SCAN_WORK}/grey.zarr",
        header=f"{SCAN_WORK}/header.pkl",
        marks=per_method(rules.measure_cracks.output.marks),
        cracks=per_method(rules.measure_cracks.output.cracks),
        truth=with_truth(f"{SCAN_WORK}/truth.zarr"),
        scores=with_truth(f"{SCAN_WORK}/scores.pkl"),
    output:
        report=listed(f"{SCAN_RESULTS}/report.html"),
    log:
        f"{SCAN_LOGS}/write_scan_report.log",
    group:
        group_of("cracks")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scan_memory(2000, 200),
        runtime=scan_minutes(5),
    params:
        settings=lambda wildcards: SCANS[wildcards.name].model_dump(mode="json"),
        code=code("write_scan_report"),
    script:
        "../scripts/write_scan_report.py"
