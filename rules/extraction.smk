rule cluster_points:
    """Group the damage points into instances."""
    input:
        cloud=f"{WORK}/cloud.pkl",
    output:
        clusters=f"{WORK}/clusters.pkl",
    log:
        f"{LOGS}/cluster_points.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, point=40),
        runtime=minutes(million_points=3),
    params:
        settings=setting("clustering"),
        code=code("cluster_points"),
    script:
        "../scripts/cluster_points.py"


rule contract_cracks:
    """A centre line for each crack, without false strokes and bridged over gaps."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=f"{WORK}/cameras",
        cloud=f"{WORK}/cloud.pkl",
        clusters=f"{WORK}/clusters.pkl",
    output:
        cracks=f"{WORK}/cracks.pkl",
    log:
        f"{LOGS}/contract_cracks.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: light_threads
    resources:
        mem_mb=memory(600, pixel=6, point=40),
        runtime=minutes(1, 0.1),
    params:
        settings=setting("cracks"),
        clustering=setting("clustering"),
        doubt=doubt_of_joints,
        code=code("contract_cracks"),
    script:
        "../scripts/contract_cracks.py"


rule measure_widths:
    """Widths along the centre lines, from the photos."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=f"{WORK}/cameras",
        cloud=f"{WORK}/cloud.pkl",
        cracks=f"{WORK}/cracks.pkl",
        frame=f"{WORK}/frame.pkl",
    output:
        widths=f"{WORK}/widths.pkl",
    log:
        f"{LOGS}/measure_widths.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: light_threads
    resources:
        mem_mb=memory(600, pixel=6, point=20),
        runtime=minutes(1, 0.05),
    params:
        settings=setting("width"),
        code=code("measure_widths"),
    script:
        "../scripts/measure_widths.py"


rule outline_areas:
    """Outlines of spalling, corrosion and exposed rebar."""
    input:
        cloud=f"{WORK}/cloud.pkl",
        clusters=f"{WORK}/clusters.pkl",
    output:
        areas=f"{WORK}/areas.pkl",
    log:
        f"{LOGS}/outline_areas.log",
    group:
        group_of("extraction")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(700, point=80),
        runtime=minutes(0.5, million_points=10),
    params:
        settings=setting("outline"),
        doubt=doubt_of_flat_spalls,
        code=code("outline_areas"),
    script:
        "../scripts/outline_areas.py"
