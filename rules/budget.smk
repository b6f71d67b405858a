# What a budget of hours buys, simulated from complete labels.


rule simulate_budget:
    input:
        planned(
            code("budget"),
            budget_inputs,
            layout.paper_gains,
            settings("spaces", "timings", "budget", "simulation"),
        ),
    output:
        layout.budget_curve,
        layout.budget_actions,
        layout.budget_scores,
        layout.budget_facts,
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
        planned(
            code("report"),
            layout.budget_curve,
            layout.budget_facts,
        ),
    output:
        layout.budget_plot,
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
        layout.budget_plot,
        layout.report,
