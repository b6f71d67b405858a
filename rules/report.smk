# The one page that tells the result.


rule write_report:
    input:
        planned(
            project.code("report"),
            project.summary,
            project.catalogue,
            project.skipped,
            project.timed_tasks,
            per_concept(project.scores()),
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
        project.report,
    log:
        project.log("write_report"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 1000),
        runtime=scaled(10, 20),
    shell:
        step("write_report")
