rule segment_part:
    """Fill the cache for a part of a large survey's photos."""
    input:
        album=f"{WORK}/album.pkl",
        weights=given("weights"),
        environment=lambda wildcards: environment_of(SURVEYS[wildcards.name].model),
    output:
        temp(touch(f"{WORK}/parts/segmented_{{part}}")),
    log:
        f"{LOGS}/{{part}}/segment_part.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=memory(1200, pixel=40),
        runtime=minutes(megapixel=1.5),
        gpu=GPU,
    params:
        model=lambda wildcards: model_settings(SURVEYS[wildcards.name].model),
        parts=parts,
        files=fingerprint("weights"),
        cached_by=code("segment_photos"),
        code=code("segment_part"),
    script:
        "../scripts/segment_part.py"


rule segment_photos:
    """Class probabilities for each photo. Unchanged photos come from a cache."""
    input:
        album=f"{WORK}/album.pkl",
        weights=given("weights"),
        environment=lambda wildcards: environment_of(SURVEYS[wildcards.name].model),
        parts=each_part(rules.segment_part.output),
    output:
        probabilities=directory(f"{WORK}/probabilities"),
        labels=directory(f"{RESULTS}/labels"),
    log:
        f"{LOGS}/segment_photos.log",
    wildcard_constraints:
        name=surveys_with("given_labels", False),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: 8 if parts(wildcards) == 1 else 1
    resources:
        mem_mb=unless_spread(memory(1200, pixel=40), 2000),
        runtime=unless_spread(minutes(megapixel=1.5), 20),
        gpu=lambda wildcards: GPU * (parts(wildcards) == 1),
    params:
        model=lambda wildcards: model_settings(SURVEYS[wildcards.name].model),
        files=fingerprint("weights"),
        code=code("segment_photos"),
    script:
        "../scripts/segment_photos.py"


rule import_labels:
    """Take users' own label or probability images in place of a model."""
    input:
        album=f"{WORK}/album.pkl",
        labels=given("labels"),
        probabilities=given("probabilities"),
    output:
        probabilities=directory(f"{WORK}/probabilities"),
        labels=directory(f"{RESULTS}/labels"),
    log:
        f"{LOGS}/import_labels.log",
    wildcard_constraints:
        name=surveys_with("given_labels"),
    conda:
        ENVIRONMENT
    threads: light_threads
    resources:
        mem_mb=memory(400, pixel=40),
        runtime=minutes(megapixel=0.2),
    params:
        files=fingerprint("given_labels"),
        code=code("import_labels"),
    script:
        "../scripts/import_labels.py"
