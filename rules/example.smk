rule generate_example:
    """Render the built-in pier corner, with its truth."""
    output:
        photos=directory(f"{EXAMPLE}/photos"),
        truth=directory(f"{EXAMPLE}/truth"),
    log:
        f"{LOGS}/generate_example.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(4000),
        runtime=estimate(10),
    params:
        settings=setting("example"),
        code=code("generate_example"),
    script:
        "../scripts/generate_example.py"
