# From features to each concept's scores.


rule fit_basis:
    input:
        planned(
            project.code("models"),
            project.catalogue,
            expand(project.features(), shard=study.shards, allow_missing=True),
        ),
    output:
        project.basis(),
    log:
        project.log("fit_basis/{space}"),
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
            project.code("models"),
            lambda wildcards: evidence_files(wildcards.concept),
            settings("learner"),
            lambda wildcards: view_files(wildcards.concept, wildcards.space),
            project.basis() if study.config.learner == "tuned" else [],
        ),
    output:
        project.space_scores(),
    log:
        project.log("train_models/{concept}/{space}"),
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
            project.code("models"),
            space_scores(),
            lambda wildcards: evidence_files(wildcards.concept),
            settings("learner"),
            project.concept_name(),
            project.concept_sources(),
            project.has_web,
            [project.weights(space.name) for space in study.config.spaces if space.model],
            lambda wildcards: screened_web(wildcards.concept),
        ),
    output:
        project.scores(),
        project.fitted(),
        project.concept_facts(),
    log:
        project.log("fuse_models/{concept}"),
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
            project.code("answers"),
            project.concepts,
            project.relations,
            project.has_web,
            settings("answers"),
            per_concept(project.scores()),
            all_evidence,
        ),
    output:
        project.annotators,
        project.suspects,
        project.weighed,
    log:
        project.log("weigh_answers"),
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
            project.code("quality"),
            project.summary,
            project.audits,
            project.timed_tasks,
            settings("budget_hours"),
            per_concept(project.scores()),
            lambda wildcards: label_files(*study.concept_keys),
        ),
    output:
        project.quality,
        project.assessed,
    log:
        project.log("assess_tags"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 200 + 100 * len(study.concepts)),
        runtime=scaled(10, 10),
    shell:
        step("assess_tags")
