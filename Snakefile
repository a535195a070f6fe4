from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"
include: "rules/resources.smk"
include: "rules/example.smk"
include: "rules/photos.smk"
include: "rules/models.smk"
include: "rules/nnunet.smk"
include: "rules/segmentation.smk"
include: "rules/reconstruction.smk"
include: "rules/surface.smk"
include: "rules/mapping.smk"
include: "rules/extraction.smk"
include: "rules/results.smk"
include: "rules/exports.smk"
include: "rules/model_comparison.smk"
include: "rules/scan_helpers.smk"
include: "rules/scan_import.smk"
include: "rules/scan_models.smk"
include: "rules/scan_segmentation.smk"
include: "rules/scan_results.smk"
include: "rules/ct_comparison.smk"


rule all:
    default_target: True
    input:
        expand(rules.write_report.output, name=SURVEYS),
        expand(rules.evaluate_defects.output, name=[n for n in SURVEYS if truth_of(n)]),
        expand(rules.score_model.output, name=SETTINGS.trained_models),
        expand(f"{RESULTS}/labels", name=SURVEYS),
        expand(rules.write_scan_report.output, name=SCANS),
        [
            expand(
                [*rules.measure_cracks.output, *rules.export_cracks.output],
                name=n,
                method=scan.methods,
            )
            for n, scan in SCANS.items()
        ],
        expand(
            rules.evaluate_masks.output.table,
            name=[n for n, scan in SCANS.items() if scan.truth or scan.example],
        ),
        expand(
            rules.train_scan_model.output,
            name=[n for n, m in SCAN_MODELS.items() if not m.weights],
        ),
        rules.write_comparison.output if SETTINGS.ct_comparison else [],
        rules.write_model_comparison.output if SETTINGS.model_comparison else [],


rule model_comparison:
    input:
        rules.write_model_comparison.output,


rule ct_comparison:
    input:
        rules.write_comparison.output,


rule exports:
    input:
        exported,


rule labels:
    input:
        expand(f"{RESULTS}/labels", name=SURVEYS),
