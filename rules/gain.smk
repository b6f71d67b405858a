# From scores to the verdict on each concept.


rule compute_predictors:
    input:
        planned(
            layout.code("gain"),
            space_scores(),
            all_views,
            layout.concept_tags(),
            settings("agreement_depth"),
        ),
        web_listing=planned(web_listing),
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
        planned(
            layout.code("gain"),
            layout.concepts,
            per_concept(layout.concept_facts()),
            per_concept(layout.concept_predictors()),
        ),
        weighed=planned(weighed_estimates),
    output:
        layout.facts,
        layout.evaluation,
        layout.predictors,
        layout.indicators,
    log:
        layout.log("collect_tables"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    shell:
        step("collect_tables", "{input.weighed}")


rule fit_gain:
    input:
        planned(
            layout.code("gain"),
            rules.collect_tables.output,
        ),
    output:
        layout.paper_gains,
        layout.gain_selection,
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
        planned(
            layout.code("gain"),
            rules.collect_tables.output,
            rules.assess_tags.output,
            layout.paper_gains,
            layout.timed_tasks,
            settings("budget_hours", "timings", "free_models", "learner"),
        ),
    output:
        layout.recommendations,
        layout.gain_loo,
        layout.gain_curve,
        layout.verdicts,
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
