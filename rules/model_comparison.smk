COMPARED = "work/model_comparison/surveys/{name}/{model}"
# The compared models that train all hold out the same photos.
HOLDING_OUT = [name for name in SETTINGS.compared_models if name in SETTINGS.trained_models]


use rule score_model as score_compared_model with:
    input:
        data=lambda wildcards: as_input(MODELS[HOLDING_OUT[0]].data),
        weights=lambda wildcards: as_input(weights_of(wildcards.model)),
        environment=lambda wildcards: environment_of(wildcards.model),
    output:
        scores="work/model_comparison/photos/{model}/scores.csv",
        rows="work/model_comparison/photos/{model}/scores.pkl",
    log:
        "logs/model_comparison/photos/{model}/score_model.log",
    params:
        settings=lambda wildcards: MODELS[HOLDING_OUT[0]].model_dump(mode="json"),
        model=lambda wildcards: model_settings(wildcards.model),
        files=lambda wildcards: [
            path_fingerprint(path)
            for path in (MODELS[HOLDING_OUT[0]].data, weights_of(wildcards.model))
        ],


use rule segment_photos as segment_with_model with:
    input:
        album=f"{WORK}/album.pkl",
        weights=lambda wildcards: as_input(weights_of(wildcards.model)),
        environment=lambda wildcards: environment_of(wildcards.model),
    output:
        probabilities=directory(f"{COMPARED}/probabilities"),
        labels=directory("results/model_comparison/labels/{name}/{model}"),
    log:
        "logs/model_comparison/surveys/{name}/{model}/segment_photos.log",
    wildcard_constraints:
        name=NAME_PATTERN,
    resources:
        gpu=GPU,
    params:
        model=lambda wildcards: model_settings(wildcards.model),
        files=lambda wildcards: path_fingerprint(weights_of(wildcards.model)),


rule evaluate_model:
    """A survey's IoU and AP50 under one of the compared models."""
    input:
        album=f"{WORK}/album.pkl",
        cameras=f"{WORK}/cameras",
        placed=f"{RESULTS}/cameras",
        frame=f"{WORK}/frame.pkl",
        surface=f"{WORK}/surface.pkl",
        probabilities=f"{COMPARED}/probabilities",
        truth=given("truth"),
    output:
        rows=f"{COMPARED}/evaluation.pkl",
    log:
        "logs/model_comparison/surveys/{name}/{model}/evaluate_model.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=memory(2500, pixel=10, point=200),
        runtime=minutes(3, 0.3, 30),
    params:
        settings=lambda wildcards: SURVEYS[wildcards.name].model_dump(mode="json"),
        files=fingerprint("truth"),
        code=code("evaluate_model"),
    script:
        "../scripts/evaluate_model.py"


rule write_model_comparison:
    """The scores on held-out photos, and the photo paper's Table 2 for each survey with truth."""
    input:
        scores=lambda wildcards: expand(
            rules.score_compared_model.output.rows,
            model=compared_models() if HOLDING_OUT else [],
        ),
        evaluations=expand(
            rules.evaluate_model.output,
            name=SETTINGS.compared_surveys,
            model=SETTINGS.compared_models,
        ),
    output:
        report="results/model_comparison/report.html",
        scores="results/model_comparison/scores.csv",
        evaluation="results/model_comparison/evaluation.csv",
    log:
        "logs/model_comparison/write_model_comparison.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=estimate(1000),
        runtime=estimate(5),
    params:
        code=code("write_model_comparison"),
    script:
        "../scripts/write_model_comparison.py"
