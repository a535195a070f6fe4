rule write_register:
    """Number and grade the defects, apply the review, and write the tables and polylines."""
    input:
        album=f"{WORK}/album.pkl",
        surface=f"{WORK}/surface.pkl",
        cloud=f"{WORK}/cloud.pkl",
        frame=f"{WORK}/frame.pkl",
        cracks=f"{WORK}/cracks.pkl",
        widths=f"{WORK}/widths.pkl",
        areas=f"{WORK}/areas.pkl",
        cameras=f"{WORK}/cameras",
        given=lambda wildcards: list(map(as_input, grading_files(wildcards))),
    output:
        register=f"{WORK}/register.pkl",
        review=f"{WORK}/review.pkl",
        drawn=f"{WORK}/drawn.pkl",
        defects=listed(f"{RESULTS}/defects.csv"),
        widths=f"{RESULTS}/widths.csv",
        quantities=listed(f"{RESULTS}/quantities.csv"),
        lines=[f"{RESULTS}/{group}.obj" for group in (*DEFECT_CLASSES, REJECTED)],
    log:
        f"{LOGS}/write_register.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000, point=100),
        runtime=minutes(0.2, million_points=5),
    params:
        settings=grading_settings,
        files=lambda wildcards: files_fingerprint(grading_files(wildcards)),
        code=code("write_register"),
    script:
        "../scripts/write_register.py"


rule write_cloud:
    """The coloured, labelled cloud, and how much of it was seen."""
    input:
        album=f"{WORK}/album.pkl",
        cloud=f"{WORK}/cloud.pkl",
        drawn=f"{WORK}/drawn.pkl",
        frame=f"{WORK}/frame.pkl",
        register=f"{WORK}/register.pkl",
        cameras=f"{WORK}/cameras",
    output:
        cloud=f"{RESULTS}/cloud.laz",
        coverage=f"{WORK}/coverage.pkl",
        sketch=f"{WORK}/sketch.pkl",
    log:
        f"{LOGS}/write_cloud.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(900, pixel=4, point=110),
        runtime=minutes(megapixel=0.03, million_points=5),
    params:
        code=code("write_cloud"),
    script:
        "../scripts/write_cloud.py"


rule evaluate_defects:
    """Compare the register with true polylines."""
    input:
        cameras=f"{RESULTS}/cameras",
        frame=f"{WORK}/frame.pkl",
        register=f"{WORK}/register.pkl",
        probabilities=f"{WORK}/probabilities",
        truth=given("truth"),
    output:
        table=f"{RESULTS}/evaluation.csv",
    log:
        f"{LOGS}/evaluate_defects.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(),
    params:
        files=fingerprint("truth"),
        code=code("evaluate_defects"),
    script:
        "../scripts/evaluate_defects.py"


rule compare_surveys:
    """What has changed since the previous survey."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=f"{RESULTS}/cameras",
        cloud=f"{RESULTS}/cloud.laz",
        frame=f"{RESULTS}/frame.json",
        probabilities=f"{WORK}/probabilities",
        tables=rules.write_register.output,
        previous=given("previous"),
    output:
        table=listed(f"{RESULTS}/changes.csv"),
        history=f"{WORK}/history.pkl",
    log:
        f"{LOGS}/compare_surveys.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=memory(1500, photo=2, pixel=12),
        runtime=minutes(2, 0.3),
    params:
        previous=lambda wildcards: str(Path(path_of(wildcards.name, "previous")).parent),
        files=fingerprint("previous"),
        code=code("compare_surveys"),
    script:
        "../scripts/compare_surveys.py"


rule write_report:
    """The page for a person to read, and the record of how the results were made."""
    input:
        album=f"{WORK}/album.pkl",
        coverage=f"{WORK}/coverage.pkl",
        frame=f"{WORK}/frame.pkl",
        orientation=f"{WORK}/orientation.pkl",
        register=f"{WORK}/register.pkl",
        review=f"{WORK}/review.pkl",
        sketch=f"{WORK}/sketch.pkl",
        cameras=f"{RESULTS}/cameras",
        checked=checked,
        history=only_with("previous", f"{WORK}/history.pkl"),
        probabilities=f"{WORK}/probabilities",
        signed=[*rules.write_register.output, f"{RESULTS}/cloud.laz", f"{RESULTS}/frame.json"],
        weights=lambda wildcards: (
            [] if SURVEYS[wildcards.name].given_labels else given("weights")(wildcards)
        ),
    output:
        report=listed(f"{RESULTS}/report.html"),
        record=f"{RESULTS}/survey.json",
        inspection=f"{WORK}/inspection.pkl",
    log:
        f"{LOGS}/write_report.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(900, pixel=14, point=10),
        runtime=minutes(0.3, 0.05),
    params:
        settings=lambda wildcards: SURVEYS[wildcards.name].model_dump(mode="json"),
        code=code("write_report"),
    script:
        "../scripts/write_report.py"
