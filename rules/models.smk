rule download_imagenet:
    """Fetch the published encoder here, since a cluster's nodes may have no network."""
    output:
        touch("work/models/imagenet"),
    log:
        "logs/models/download_imagenet.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(500),
        runtime=estimate(10),
    params:
        code=code("download_imagenet"),
    script:
        "../scripts/download_imagenet.py"


rule train_model:
    """Train on labelled photos. An interrupted run resumes from work/models."""
    input:
        data=lambda wildcards: ancient(str(MODELS[wildcards.name].data)),
        start=lambda wildcards: as_input(start_of(wildcards)),
        imagenet=lambda wildcards: (
            rules.download_imagenet.output if MODELS[wildcards.name].start == "imagenet" else []
        ),
        resuming=resuming,
    output:
        weights="results/models/{name}/weights.safetensors",
    log:
        "logs/models/{name}/train_model.log",
    wildcard_constraints:
        name=trained(nnunet=False),
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(12000),
        runtime=estimate(600),
        gpu=GPU,
    params:
        settings=lambda wildcards: MODELS[wildcards.name].model_dump(
            mode="json", exclude={"nnunet": {"quick", "folds", "labels"}}
        ),
        files=lambda wildcards: path_fingerprint(MODELS[wildcards.name].data),
        start=lambda wildcards: path_fingerprint(start_of(wildcards)),
        code=code("train_model"),
    script:
        "../scripts/train_model.py"


rule score_model:
    """Score a trained model on the photos that were held out."""
    input:
        data=rules.train_model.input.data,
        weights=lambda wildcards: weights_of(wildcards.name),
        environment=lambda wildcards: environment_of(wildcards.name),
    output:
        scores="results/models/{name}/scores.csv",
        rows="work/models/{name}/scores.pkl",
    log:
        "logs/models/{name}/score_model.log",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(6000),
        runtime=estimate(30),
        gpu=GPU,
    params:
        settings=rules.train_model.params.settings,
        model=lambda wildcards: model_settings(wildcards.name),
        code=code("score_model"),
    script:
        "../scripts/score_model.py"
