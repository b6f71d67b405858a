# The one page that tells the result.

from search_or_label.study import labelling_layout


rule write_report:
    input:
        layout.SUMMARY,
        layout.CATALOGUE,
        layout.SKIPPED,
        labelling_layout.TIMED_TASKS,
        per_concept(layout.scores()),
        rules.collect_tables.output,
        rules.fit_gain.output,
        rules.recommend.output,
        download_results(),
        simulation_results(),
        budget_results(),
    output:
        layout.REPORT,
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
