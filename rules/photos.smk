rule list_photos:
    """Read each photo's header and digest."""
    input:
        photos=given("photos"),
        resuming=resuming,
    output:
        album=f"{WORK}/album.pkl",
    log:
        f"{LOGS}/list_photos.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(300, pixel=5),
        runtime=minutes(megapixel=0.03),
    params:
        files=fingerprint("photos"),
        code=code("list_photos"),
    script:
        "../scripts/list_photos.py"


# The check goes first and takes the cores. As an input of the long work, a new check would repeat
# that; and as an ancient one, it would hide that work's own changes from Snakemake.
rule check_survey:
    """Catch mistakes in users' files, before the long work."""
    input:
        album=f"{WORK}/album.pkl",
    output:
        touch(f"{WORK}/checked"),
    log:
        f"{LOGS}/check_survey.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: lambda wildcards: MANY_THREADS if light_threads(wildcards) > 1 else 1
    resources:
        mem_mb=memory(600, vertex=80),
        runtime=minutes(0.05, million_points=3),
    params:
        settings=lambda wildcards: SURVEYS[wildcards.name].model_dump(
            mode="json", include={"photos", "example", *CHECKED}
        ),
        files=lambda wildcards: [
            fingerprint(key)(wildcards) for key in ("cameras", "surface", "given_labels", "table")
        ],
        code=code("check_survey"),
    script:
        "../scripts/check_survey.py"
