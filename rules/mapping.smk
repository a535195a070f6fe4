rule colorize_part:
    """Label a slab of a large structure."""
    input:
        surface=f"{WORK}/surface.pkl",
        cameras=f"{WORK}/cameras",
        probabilities=f"{WORK}/probabilities",
    output:
        cloud=temp(f"{WORK}/parts/cloud_{{part}}.pkl"),
    log:
        f"{LOGS}/{{part}}/colorize_part.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(1800, pixel=10, point=120, vertex=60),
        runtime=minutes(0.5, 0.03, 5),
    params:
        settings=setting("colorization"),
        sensitivity=setting("sensitivity"),
        parts=parts,
        code=code("colorize_part"),
    script:
        "../scripts/colorize_part.py"


rule colorize_points:
    """Cast the damage onto the surface, and label all points from all views."""
    input:
        cameras=f"{WORK}/cameras",
        surface=f"{WORK}/surface.pkl",
        probabilities=f"{WORK}/probabilities",
        parts=each_part(rules.colorize_part.output.cloud),
        frame=only_with("region", f"{WORK}/frame.pkl"),
        region=given("region"),
    output:
        cloud=f"{WORK}/cloud.pkl",
    log:
        f"{LOGS}/colorize_points.log",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: MANY_THREADS if parts(wildcards) == 1 else 2
    resources:
        mem_mb=memory(1800, pixel=10, point=120),
        runtime=unless_spread(minutes(0.5, 0.03, 5), 20),
    params:
        settings=setting("colorization"),
        region=setting("region"),
        files=fingerprint("region"),
        sensitivity=setting("sensitivity"),
        parts_code=code("colorize_part"),
        code=code("colorize_points"),
    script:
        "../scripts/colorize_points.py"
