# From scores to the verdict on each concept.


rule compute_predictors:
    input:
        planned(
            project.code("gain"),
            space_scores(),
            all_views,
            project.concept_tags(),
            settings("agreement_depth"),
        ),
        web_listing=planned(web_listing),
    output:
        project.concept_predictors(),
    log:
        project.log("compute_predictors/{concept}"),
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
            project.code("gain"),
            project.concepts,
            per_concept(project.concept_facts()),
            per_concept(project.concept_predictors()),
        ),
        weighed=planned(weighed_estimates),
    output:
        project.facts,
        project.evaluation,
        project.predictors,
        project.indicators,
    log:
        project.log("collect_tables"),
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
            project.code("gain"),
            rules.collect_tables.output,
        ),
    output:
        project.paper_gains,
        project.gain_selection,
    log:
        project.log("fit_gain"),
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
            project.code("gain"),
            rules.collect_tables.output,
            rules.assess_tags.output,
            project.paper_gains,
            project.timed_tasks,
            settings("budget_hours", "timings", "free_models", "learner"),
        ),
    output:
        project.recommendations,
        project.gain_loo,
        project.gain_curve,
        project.verdicts,
    log:
        project.log("recommend"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(10),
    shell:
        step("recommend")
