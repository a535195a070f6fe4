rule find_features:
    """Features in a part of a large survey's photos."""
    input:
        album=f"{WORK}/album.pkl",
    output:
        features=temp(f"{WORK}/parts/features_{{part}}.pkl"),
    log:
        f"{LOGS}/{{part}}/find_features.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(800, photo=0.5, pixel=8),
        runtime=minutes(2, 0.03),
    params:
        settings=setting("reconstruction"),
        parts=parts,
        code=code("find_features"),
    script:
        "../scripts/find_features.py"


rule choose_pairs:
    """The pairs of photos that are worth matching."""
    input:
        features=each_part(rules.find_features.output.features),
    output:
        pairs=temp(f"{WORK}/parts/pairs.pkl"),
    log:
        f"{LOGS}/choose_pairs.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, photo=2),
        runtime=minutes(0.2),
    params:
        settings=setting("reconstruction"),
        code=code("choose_pairs"),
    script:
        "../scripts/choose_pairs.py"


rule match_features:
    """Matches between a part of the pairs of photos."""
    input:
        pairs=rules.choose_pairs.output.pairs,
        features=each_part(rules.find_features.output.features),
    output:
        matches=temp(f"{WORK}/parts/matches_{{part}}.pkl"),
    log:
        f"{LOGS}/{{part}}/match_features.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(800, photo=2),
        runtime=minutes(2),
    params:
        settings=setting("reconstruction"),
        parts=parts,
        code=code("match_features"),
    script:
        "../scripts/match_features.py"


rule reconstruct_cameras:
    """Orient the photos."""
    input:
        album=f"{WORK}/album.pkl",
        features=each_part(rules.find_features.output.features),
        matches=each_part(rules.match_features.output.matches),
    output:
        cameras=directory(f"{WORK}/cameras"),
        orientation=f"{WORK}/orientation.pkl",
    log:
        f"{LOGS}/reconstruct_cameras.log",
    wildcard_constraints:
        name=surveys_with("cameras", False),
    priority: 1
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=memory(1200, photo=4, pixel=8),
        runtime=minutes(30, 0.05),
    params:
        settings=setting("reconstruction"),
        parts_code=[code(rule) for rule in ("find_features", "choose_pairs", "match_features")],
        code=code("reconstruct_cameras"),
    script:
        "../scripts/reconstruct_cameras.py"


rule import_cameras:
    """Take an existing orientation in place of a reconstruction."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=given("cameras"),
    output:
        site=f"{WORK}/site.pkl",
        cameras=directory(f"{WORK}/cameras"),
        orientation=f"{WORK}/orientation.pkl",
    log:
        f"{LOGS}/import_cameras.log",
    wildcard_constraints:
        name=surveys_with("cameras"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: lambda wildcards: light_threads(wildcards) if SURVEYS[wildcards.name].surface else MANY_THREADS
    resources:
        mem_mb=memory(1200, photo=3, pixel=8),
        runtime=minutes(5, 0.03),
    params:
        settings=tie_point_settings,
        files=fingerprint("cameras"),
        code=code("import_cameras"),
    script:
        "../scripts/import_cameras.py"


rule fit_scale:
    """Fix the results' frame and scale."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=f"{WORK}/cameras",
        table=given("table"),
        site=only_with("cameras", f"{WORK}/site.pkl"),
        surface=given("surface"),
    output:
        frame=f"{WORK}/frame.pkl",
        json=f"{RESULTS}/frame.json",
        cameras=directory(f"{RESULTS}/cameras"),
    log:
        f"{LOGS}/fit_scale.log",
    conda:
        ENVIRONMENT
    threads: light_threads
    resources:
        mem_mb=memory(500, photo=1, pixel=10),
        runtime=minutes(megapixel=0.2),
    params:
        settings=setting("scale"),
        files=fingerprint("table"),
        surface=fingerprint("surface"),
        code=code("fit_scale"),
    script:
        "../scripts/fit_scale.py"
