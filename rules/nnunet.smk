rule install_nnunet:
    """nnU-Net's own environment, of about 6 GB."""
    output:
        environment=directory(NNUNET_ENVIRONMENT),
    log:
        "logs/install_nnunet.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(4000),
        runtime=estimate(60),
    params:
        requirements=str(NNUNET_REQUIREMENTS),
        pins=NNUNET_REQUIREMENTS.read_text(),
        code=code("install_nnunet"),
    script:
        "../scripts/install_nnunet.py"


rule plan_nnunet:
    """Let nnU-Net choose its network for the data, and preprocess them."""
    input:
        data=rules.train_model.input.data,
        environment=lambda wildcards: environment_of(wildcards.name),
        resuming=resuming,
    output:
        preprocessed=directory("work/models/{name}/preprocessed"),
    log:
        "logs/models/{name}/plan_nnunet.log",
    wildcard_constraints:
        name=trained(nnunet=True),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=estimate(12000),
        runtime=estimate(120),
    params:
        settings=rules.train_model.params.settings,
        files=rules.train_model.params.files,
        code=code("plan_nnunet"),
    script:
        "../scripts/plan_nnunet.py"


rule train_nnunet:
    """One of the five folds. An interrupted run resumes from work/models."""
    input:
        preprocessed=rules.plan_nnunet.output.preprocessed,
        environment=lambda wildcards: environment_of(wildcards.name),
    output:
        fold=directory("work/models/{name}/fold_{fold}"),
    log:
        "logs/models/{name}/fold_{fold}/train_nnunet.log",
    wildcard_constraints:
        fold=r"\d",
    conda:
        ENVIRONMENT
    threads: MANY_THREADS
    resources:
        mem_mb=estimate(12000),
        runtime=estimate(1440),
        gpu=GPU,
    params:
        settings=rules.train_model.params.settings,
        files=rules.train_model.params.files,
        code=code("train_nnunet"),
    script:
        "../scripts/train_nnunet.py"


rule gather_nnunet:
    """The folds' ensemble, as a model folder."""
    input:
        folds=lambda wildcards: expand(
            rules.train_nnunet.output.fold,
            name=wildcards.name,
            fold=range(MODELS[wildcards.name].nnunet.folds),
        ),
    output:
        folder=directory("results/models/{name}/nnunet"),
    log:
        "logs/models/{name}/gather_nnunet.log",
    wildcard_constraints:
        name=trained(nnunet=True),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(500),
        runtime=estimate(5),
    params:
        code=code("gather_nnunet"),
    script:
        "../scripts/gather_nnunet.py"
