# From scores to the verdict on each concept.


rule compute_predictors:
    input:
        planned(
            code("gain"),
            [layout.done(f"train_free_models/{{concept}}/{space}") for space in study.space_names],
            settings("agreement_depth", "spaces"),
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


rule collect_predictors:
    input:
        planned(
            code("gain"),
            layout.digest("concepts"),
            expand(layout.concept_predictors(), concept=study.with_free_models),
            settings("spaces"),
        ),
    output:
        layout.predictors,
    log:
        layout.log("collect_predictors"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    shell:
        step("collect_predictors")


rule fit_gain:
    input:
        planned(
            code("gain"),
            measurements(),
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
            code("gain"),
            measurements(),
            rules.assess_tags.output,
            layout.paper_gains,
            settings("timings", "free_models", "learner"),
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
