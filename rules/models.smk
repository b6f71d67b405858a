# From features to each concept's scores.


rule train_models:
    input:
        evidence_files(),
        settings("learner"),
        lambda wildcards: view_files(wildcards.concept, wildcards.space),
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
        space_scores(),
        evidence_files(),
        settings("learner"),
        layout.concept_name(),
        layout.HAS_WEB,
        lambda wildcards: screened_web(wildcards.concept),
    output:
        layout.scores(),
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
