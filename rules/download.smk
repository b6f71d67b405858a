# Web images. What is fetched lies in downloads/ and is no output, so that no rerun deletes it.


rule download:
    input:
        planned(
            layout.download_order(),
            layout.listing(web_shard()) if study.config.web and study.config.web.folder else [],
        ),
        # The order repeats the settings that decide what is fetched. The others only say how.
        ancient([path for path in settings("web") if path.exists()]),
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
        planned(
            code("download"),
            layout.digest("concepts"),
            expand(layout.downloaded_listing(), concept=downloaded_concepts()),
            screened_web(downloaded_concepts()),
        ),
    output:
        layout.download_outcomes,
        layout.credits,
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
