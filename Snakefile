from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"
include: "rules/example.smk"
include: "rules/photos.smk"
include: "rules/models.smk"
include: "rules/segmentation.smk"
include: "rules/reconstruction.smk"
include: "rules/surface.smk"
include: "rules/mapping.smk"
include: "rules/extraction.smk"
include: "rules/results.smk"


rule all:
    default_target: True
    input:
        expand(rules.write_report.output, name=SURVEYS),
        expand(rules.evaluate_defects.output, name=[n for n in SURVEYS if truth_of(n)]),
        expand(rules.score_model.output, name=[n for n, m in MODELS.items() if m.data]),
        expand(f"{RESULTS}/labels", name=SURVEYS),


rule labels:
    input:
        expand(f"{RESULTS}/labels", name=SURVEYS),
