rule estimate_depths:
    """A depth map for each photo of a part."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=f"{WORK}/cameras",
    output:
        depths=temp(directory(f"{WORK}/parts/depths_{{part}}")),
    log:
        f"{LOGS}/{{part}}/estimate_depths.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(1200, photo=1, pixel=3),
        runtime=minutes(4, 0.03),
    params:
        settings=setting("stereo"),
        parts=parts,
        code=code("estimate_depths"),
    script:
        "../scripts/estimate_depths.py"


rule fuse_surface:
    """Check the depth maps against each other, and fuse them into a mesh."""
    input:
        cameras=f"{WORK}/cameras",
        depths=each_part(rules.estimate_depths.output.depths, least=1),
    output:
        surface=f"{WORK}/surface.pkl",
    log:
        f"{LOGS}/fuse_surface.log",
    wildcard_constraints:
        name=surveys_with("surface", False),
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(1200, photo=1, vertex=450),
        runtime=minutes(1),
    params:
        # The depths are deleted after use, so what they were made from is recorded here.
        stereo=setting("stereo"),
        stereo_code=code("estimate_depths"),
        code=code("fuse_surface"),
    script:
        "../scripts/fuse_surface.py"


rule import_surface:
    """Take an existing cloud or mesh in place of stereo."""
    input:
        cameras=f"{WORK}/cameras",
        site=f"{WORK}/site.pkl",
        surface=given("surface"),
    output:
        surface=f"{WORK}/surface.pkl",
    log:
        f"{LOGS}/import_surface.log",
    wildcard_constraints:
        name=surveys_with("surface"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(1800, vertex=100),
        runtime=minutes(million_points=15),
    params:
        unit=told_unit,
        files=fingerprint("surface"),
        code=code("import_surface"),
    script:
        "../scripts/import_surface.py"
