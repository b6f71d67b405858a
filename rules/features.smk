# From picture files to feature shards.


rule prepare:
    input:
        planned(
            layout.decoder,
        ),
        listing=planned(lambda wildcards: shard_listing(wildcards.shard)),
    output:
        layout.working_copies(),
    log:
        layout.log("prepare/{shard}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=per_shard(2000, 100),
        runtime=per_shard(5, 15),
    shell:
        step("prepare", "{wildcards.shard} {input.listing}")


rule build_catalogue:
    input:
        planned(
            code("catalogue"),
            layout.collection,
            expand(layout.listing(), shard=study.shards),
            working_copies(study.shards),
            settings("seed"),
            # New photos join the page and the exports with the catalogue, and need their tiles then.
            tile_files(),
        ),
    output:
        layout.catalogue,
    log:
        layout.log("build_catalogue"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 2500),
        runtime=scaled(5, 90),
    shell:
        step("build_catalogue")


rule screen_web:
    input:
        planned(
            code("catalogue"),
            layout.catalogue,
            layout.working_copies(web_shard()),
        ),
    output:
        layout.screened(),
    log:
        layout.log("screen_web/{concept}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 500),
        runtime=scaled(2, 3),
    shell:
        step("screen_web", "{wildcards.concept}")


rule extract_features:
    input:
        planned(
            layout.working_copies(),
            layout.space_plan(),
        ),
    output:
        layout.features(),
    log:
        layout.log("extract_features/{space}/{shard}"),
    wildcard_constraints:
        space=spaces_where(lambda space: not (space.file or space.model)),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=per_shard(500, 30),
        runtime=per_shard(2, 2),
    shell:
        step("extract_features", "{wildcards.space} {wildcards.shard}")


rule import_features:
    input:
        planned(
            layout.listing(),
            layout.space_plan(),
            lambda wildcards: working_copies(wildcards.shard),
            lambda wildcards: study.space(wildcards.space).file,
        ),
    output:
        layout.features(),
    log:
        layout.log("import_features/{space}/{shard}"),
    wildcard_constraints:
        space=spaces_where(lambda space: space.file),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 1000),
        runtime=scaled(3, 5),
    shell:
        step("import_features", "{wildcards.space} {wildcards.shard}")


rule fetch_weights:
    input:
        planned(
            layout.space_plan(),
        ),
    output:
        layout.weights(),
    log:
        layout.log("fetch_weights/{space}"),
    localrule: True
    conda:
        DEEP_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(4000),
        runtime=scaled(30),
    shell:
        step("fetch_weights", "{wildcards.space}")


rule embed_photos:
    input:
        planned(
            layout.working_copies(),
            layout.space_plan(),
            layout.weights(),
        ),
    output:
        layout.features(),
    log:
        layout.log("embed_photos/{space}/{shard}"),
    wildcard_constraints:
        space=spaces_where(lambda space: space.model),
    conda:
        DEEP_ENVIRONMENT
    threads: 4
    resources:
        mem_mb=per_shard(1950, 50),
        runtime=per_shard(5, 15),
    shell:
        step("embed_photos", "{wildcards.space} {wildcards.shard}")


rule embed_tiles:
    input:
        planned(
            layout.working_copies(),
            layout.weights(),
        ),
    output:
        layout.tiles(),
    log:
        layout.log("embed_tiles/{space}/{tiling}/{shard}"),
    conda:
        DEEP_ENVIRONMENT
    threads: 4
    resources:
        mem_mb=per_shard(3000, 1000),
        runtime=per_shard(5, 200),
    shell:
        step("embed_tiles", "{wildcards.space} {wildcards.tiling} {wildcards.shard}")


rule embed_names:
    input:
        planned(
            code("models"),
            layout.digest("concepts"),
            layout.space_plan(),
            layout.weights(),
        ),
    output:
        touch(layout.done("embed_names/{space}")),
    log:
        layout.log("embed_names/{space}"),
    conda:
        DEEP_ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scaled(3000),
        runtime=scaled(5 + len(study.concepts) / 100),
    shell:
        step("embed_names", "{wildcards.space}")


rule list_skipped:
    input:
        planned(
            code("catalogue"),
            layout.left_out,
            layout.collection,
            layout.digest("concepts"),
            settings("web"),
            working_copies(study.shards),
            screened_web([BACKGROUND, *study.concept_keys]),
        ),
    output:
        layout.skipped,
    log:
        layout.log("list_skipped"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(3, 5),
    shell:
        step("list_skipped")
