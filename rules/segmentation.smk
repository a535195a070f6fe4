rule segment_photos:
    """Class probabilities for each photo. Unchanged photos come from a cache."""
    input:
        album=f"{WORK}/album.pkl",
        weights=given("weights"),
    output:
        probabilities=directory(f"{WORK}/probabilities"),
        labels=directory(f"{RESULTS}/labels"),
    log:
        f"{LOGS}/segment_photos.log",
    wildcard_constraints:
        name=surveys_with("labels", False),
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=estimate(10000),
        runtime=estimate(5, 0.2),
    params:
        files=fingerprint("weights"),
        code=code("segment_photos"),
    script:
        "../scripts/segment_photos.py"


rule import_labels:
    """Take users' own label images in place of a model."""
    input:
        album=f"{WORK}/album.pkl",
        labels=given("labels"),
    output:
        probabilities=directory(f"{WORK}/probabilities"),
        labels=directory(f"{RESULTS}/labels"),
    log:
        f"{LOGS}/import_labels.log",
    wildcard_constraints:
        name=surveys_with("labels"),
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=estimate(3000),
        runtime=estimate(5, 0.02),
    params:
        files=fingerprint("labels"),
        code=code("import_labels"),
    script:
        "../scripts/import_labels.py"
