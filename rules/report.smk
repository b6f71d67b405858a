# The one page that tells the result.


rule write_report:
    input:
        planned(
            layout.code("report"),
            layout.summary,
            layout.catalogue,
            layout.skipped,
            layout.timed_tasks,
            per_concept(layout.scores()),
            rules.weigh_answers.output,
            rules.assess_tags.output,
            rules.collect_tables.output,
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
        mem_mb=scaled(1000, 1000),
        runtime=scaled(10, 20),
    shell:
        step("write_report")
