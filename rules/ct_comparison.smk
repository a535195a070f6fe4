rule generate_volumes:
    """Semi-synthetic volumes of one crack width: some to tune on, and others to score on."""
    input:
        background=as_input(COMPARISON.background),
        resuming=resuming,
    output:
        training="work/ct_comparison/width_{width}/training.pkl",
        test="work/ct_comparison/width_{width}/test.pkl",
    log:
        "logs/ct_comparison/width_{width}/generate_volumes.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=estimate(4000),
        runtime=estimate(20),
    params:
        settings=COMPARISON.model_dump(mode="json", exclude={"methods", "widths"}),
        files=path_fingerprint(COMPARISON.background),
        code=code("generate_volumes"),
    script:
        "../scripts/generate_volumes.py"


rule tune_method:
    """Find a method's parameters for F1, for precision and for recall."""
    input:
        training="work/ct_comparison/width_{width}/training.pkl",
        weights=lambda wildcards: as_input(shipped_weights(wildcards)),
    output:
        tuned="work/ct_comparison/width_{width}/{method}/tuned.pkl",
    log:
        "logs/ct_comparison/width_{width}/{method}/tune_method.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(3000),
        runtime=estimate(60),
    params:
        files=lambda wildcards: path_fingerprint(shipped_weights(wildcards)),
        code=code("tune_method"),
    script:
        "../scripts/tune_method.py"


rule score_method:
    """Score and time a tuned method. It takes many threads, so that little runs beside it."""
    input:
        test="work/ct_comparison/width_{width}/test.pkl",
        tuned="work/ct_comparison/width_{width}/{method}/tuned.pkl",
        weights=lambda wildcards: as_input(shipped_weights(wildcards)),
    output:
        outcome="work/ct_comparison/width_{width}/{method}/outcome.pkl",
    log:
        "logs/ct_comparison/width_{width}/{method}/score_method.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(6000),
        runtime=estimate(60),
    params:
        files=lambda wildcards: path_fingerprint(shipped_weights(wildcards)),
        code=code("score_method"),
    script:
        "../scripts/score_method.py"


rule write_comparison:
    """The paper's box plots, parameter curves and run times, with their tables."""
    input:
        outcomes=expand(
            rules.score_method.output, width=COMPARISON.widths, method=COMPARISON.methods
        ),
    output:
        report="results/ct_comparison/report.html",
        scores="results/ct_comparison/scores.csv",
        curves="results/ct_comparison/curves.csv",
        presets="results/ct_comparison/presets.yaml",
    log:
        "logs/ct_comparison/write_comparison.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(2000),
        runtime=estimate(10),
    params:
        settings=COMPARISON.model_dump(mode="json"),
        code=code("write_comparison"),
    script:
        "../scripts/write_comparison.py"
