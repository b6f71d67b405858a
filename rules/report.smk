# The one page that tells the result.


rule write_report:
    input:
        planned(
            code("report"),
            layout.summary,
            layout.skipped,
            rules.assess_tags.output,
            measurements(),
            rules.fit_gain.output,
            rules.recommend.output,
            download_results(),
            simulation_results(),
            budget_results(),
        ),
    output:
        layout.report,
    log:
        layout.log("write_report"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 4000),
        runtime=scaled(10, 20),
    shell:
        step("write_report")
