# From scores to the verdict on each concept.

from search_or_label.study import labelling_layout, verdict_layout


rule compute_predictors:
    input:
        space_scores(),
        all_views,
        layout.concept_tags(),
        settings("agreement_depth"),
        web_listing=web_listing,
    output:
        layout.concept_predictors(),
    log:
        layout.log("compute_predictors/{concept}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1500, 1000),
        runtime=scaled(10, 30),
    shell:
        step("compute_predictors", "{wildcards.concept} {input.web_listing}")


rule collect_tables:
    input:
        layout.CONCEPTS,
        per_concept(layout.concept_facts()),
        per_concept(layout.concept_predictors()),
    output:
        layout.FACTS,
        layout.EVALUATION,
        layout.PREDICTORS,
        verdict_layout.SIGNS,
    log:
        layout.log("collect_tables"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    shell:
        step("collect_tables")


rule fit_gain:
    input:
        rules.collect_tables.output,
    output:
        layout.PAPER_GAINS,
        layout.GAIN_SELECTION,
    log:
        layout.log("fit_gain"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(30),
    shell:
        step("fit_gain")


rule recommend:
    input:
        rules.collect_tables.output,
        layout.PAPER_GAINS,
        labelling_layout.TIMED_TASKS,
        settings("budget_hours", "timings", "free_models", "learner"),
    output:
        layout.RECOMMENDATIONS,
        layout.GAIN_LOO,
        layout.GAIN_CURVE,
        verdict_layout.VERDICTS,
    log:
        layout.log("recommend"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(10),
    shell:
        step("recommend")
