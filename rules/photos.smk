rule list_photos:
    """Read each photo's header and digest."""
    input:
        photos=given("photos"),
    output:
        album=f"{WORK}/album.pkl",
    log:
        f"{LOGS}/list_photos.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(500),
        runtime=estimate(5, 0.01),
    params:
        files=fingerprint("photos"),
        code=code("list_photos"),
    script:
        "../scripts/list_photos.py"
