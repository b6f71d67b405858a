# Web images. What is fetched lies in downloads/ and is no output, so that no rerun deletes it.

from search_or_label.study import download_layout


rule download:
    input:
        download_layout.order(),
        # The order repeats the settings that decide what is fetched. The others only say how.
        ancient(layout.setting("web")),
        layout.listing(layout.web_shard()) if study.config.web and study.config.web.folder else [],
    output:
        layout.downloaded_listing(),
    log:
        layout.log("download/{concept}"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(120),
    shell:
        step("download", "{wildcards.concept}")


rule account_for_downloads:
    input:
        layout.CONCEPTS,
        expand(layout.downloaded_listing(), concept=downloaded_concepts()),
        screened_web(downloaded_concepts()),
    output:
        download_layout.OUTCOMES,
        download_layout.CREDITS,
    log:
        layout.log("account_for_downloads"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(10),
    shell:
        step("account_for_downloads")


rule downloads:
    input:
        expand(layout.downloaded_listing(), concept=downloaded_concepts()),
