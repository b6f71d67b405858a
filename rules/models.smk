# From features to each concept's scores.


rule fit_basis:
    input:
        planned(
            layout.code("models"),
            layout.catalogue,
            expand(layout.features(), shard=study.shards, allow_missing=True),
        ),
    output:
        layout.basis(),
    log:
        layout.log("fit_basis/{space}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 500),
        runtime=scaled(5, 5),
    shell:
        step("fit_basis", "{wildcards.space}")


rule train_models:
    input:
        planned(
            layout.code("models"),
            lambda wildcards: evidence_files(wildcards.concept),
            settings("learner"),
            lambda wildcards: view_files(wildcards.concept, wildcards.space),
            layout.basis() if study.config.learner == "tuned" else [],
        ),
    output:
        layout.space_scores(),
    log:
        layout.log("train_models/{concept}/{space}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 1000),
        runtime=scaled(10, 20),
    shell:
        step("train_models", "{wildcards.concept} {wildcards.space}")


rule fuse_models:
    input:
        planned(
            layout.code("models"),
            space_scores(),
            lambda wildcards: evidence_files(wildcards.concept),
            settings("learner"),
            layout.concept_name(),
            layout.concept_sources(),
            layout.has_web,
            [layout.weights(space.name) for space in study.config.spaces if space.model],
            lambda wildcards: screened_web(wildcards.concept),
        ),
    output:
        layout.scores(),
        layout.fitted(),
        layout.concept_facts(),
    log:
        layout.log("fuse_models/{concept}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 1000),
        runtime=scaled(5, 5),
    shell:
        step("fuse_models", "{wildcards.concept}")


rule weigh_answers:
    input:
        planned(
            layout.code("answers"),
            layout.concepts,
            layout.relations,
            layout.has_web,
            settings("answers"),
            per_concept(layout.scores()),
            all_evidence,
        ),
    output:
        layout.annotators,
        layout.suspects,
        layout.weighed,
    log:
        layout.log("weigh_answers"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 200 + 100 * len(study.concepts)),
        runtime=scaled(10, 10),
    shell:
        step("weigh_answers")


rule assess_tags:
    input:
        planned(
            layout.code("quality"),
            layout.summary,
            layout.audits,
            layout.timed_tasks,
            settings("budget_hours"),
            per_concept(layout.scores()),
            lambda wildcards: label_files(*study.concept_keys),
        ),
    output:
        layout.quality,
        layout.assessed,
    log:
        layout.log("assess_tags"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 200 + 100 * len(study.concepts)),
        runtime=scaled(10, 10),
    shell:
        step("assess_tags")
