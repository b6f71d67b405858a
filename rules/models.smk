# From features to the tags. The first three rules train ahead of time what the model would
# otherwise train when it is needed. They fill its cache, and their outputs only say that they ran.


rule fit_basis:
    input:
        planned(
            code("models"),
            space_files(),
        ),
    output:
        touch(layout.done("fit_basis/{space}")),
    log:
        layout.log("fit_basis/{space}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 6000),
        runtime=scaled(5, 10),
    shell:
        step("fit_basis", "{wildcards.space}")


rule train_free_models:
    input:
        planned(
            code("models"),
            layout.done("fit_basis/{space}"),
            lambda wildcards: free_sources(wildcards.concept, wildcards.space),
            settings("learner"),
        ),
    output:
        touch(layout.done("train_free_models/{concept}/{space}")),
    log:
        layout.log("train_free_models/{concept}/{space}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 3000),
        runtime=scaled(10, 20),
    shell:
        step("train_free_models", "{wildcards.concept} {wildcards.space}")


rule train_models:
    input:
        planned(
            code("models"),
            layout.digest("labels/{concept}"),
            lambda wildcards: free_models([wildcards.concept], wildcards.space),
            settings("learner"),
        ),
    output:
        touch(layout.done("train_models/{concept}/{space}")),
    log:
        layout.log("train_models/{concept}/{space}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 3000),
        runtime=scaled(10, 20),
    shell:
        step("train_models", "{wildcards.concept} {wildcards.space}")


rule assess_tags:
    input:
        planned(
            code("tags"),
            tag_files,
        ),
    output:
        layout.quality,
        layout.annotators,
        layout.suspects,
        layout.overview,
        layout.unanswered,
    log:
        layout.log("assess_tags"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of_all_concepts(),
        runtime=scaled(10, 10 + len(study.concepts) / 10),
    shell:
        step("assess_tags")


rule measure_models:
    input:
        planned(
            code("tags"),
            model_files,
        ),
    output:
        expand(layout.scores(), concept=study.with_score_files),
        layout.facts,
        layout.evaluation,
        layout.indicators,
    log:
        layout.log("measure_models"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of_all_concepts(),
        runtime=scaled(10, 10 + len(study.concepts) / 10),
    shell:
        step("measure_models")
