rule train_scan_model:
    """Train a learnt method. An interrupted network resumes from work/scan_models."""
    input:
        lambda wildcards: [as_input(path) for path in training_files(wildcards)],
        resuming=resuming,
    output:
        weights="results/scan_models/{name}/weights.safetensors",
    log:
        "logs/scan_models/{name}/train_scan_model.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(8000),
        runtime=estimate(180),
        gpu=GPU,
    params:
        settings=lambda wildcards: SCAN_MODELS[wildcards.name].model_dump(mode="json"),
        files=lambda wildcards: [volume_fingerprint(path) for path in training_files(wildcards)],
        code=code("train_scan_model"),
    script:
        "../scripts/train_scan_model.py"
