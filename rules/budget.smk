# What a budget of hours buys, simulated from complete labels.

from search_or_label.study import budget_layout


rule simulate_budget:
    input:
        budget_inputs,
        layout.PAPER_GAINS,
        settings("spaces", "timings", "budget"),
    output:
        budget_layout.CURVE,
        budget_layout.ACTIONS,
        budget_layout.SCORES,
        budget_layout.FACTS,
    log:
        layout.log("simulate_budget"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1500 + study.config.budget.max_photos * len(study.space_names) / 50, 1000),
        runtime=scaled(10 + len(study.complete) * len(study.space_names) / 2),
    params:
        concepts=study.complete,
    shell:
        step("simulate_budget", "{params.concepts}")


rule plot_budget:
    input:
        budget_layout.CURVE,
        budget_layout.FACTS,
    output:
        budget_layout.PLOT,
    log:
        layout.log("plot_budget"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    shell:
        step("plot_budget")


rule budget:
    input:
        budget_layout.PLOT,
        layout.REPORT,
