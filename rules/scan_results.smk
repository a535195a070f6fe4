rule evaluate_masks:
    """Compare each method's mask with the truth."""
    input:
        parts=all_mask_parts,
        truth=f"{SCAN_WORK}/truth.zarr",
    output:
        table=f"{SCAN_RESULTS}/evaluation.csv",
        scores=f"{SCAN_WORK}/scores.pkl",
    log:
        f"{SCAN_LOGS}/evaluate_masks.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=estimate(3000),
        runtime=estimate(60),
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
        parts=all_mask_parts,
        counts=per_method(f"{SCAN_WORK}/{{method}}/counts.pkl"),
        truth=with_truth(f"{SCAN_WORK}/truth.zarr"),
        scores=with_truth(f"{SCAN_WORK}/scores.pkl"),
    output:
        report=f"{SCAN_RESULTS}/report.html",
    log:
        f"{SCAN_LOGS}/write_scan_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(4000),
        runtime=estimate(30),
    params:
        settings=lambda wildcards: SCANS[wildcards.name].model_dump(mode="json"),
        code=code("write_scan_report"),
    script:
        "../scripts/write_scan_report.py"
