# What a budget of hours buys, simulated from complete labels.


rule simulate_budget:
    input:
        planned(
            project.code("budget"),
            budget_inputs,
            project.paper_gains,
            settings("spaces", "timings", "budget", "simulation"),
        ),
    output:
        project.budget_curve,
        project.budget_actions,
        project.budget_scores,
        project.budget_facts,
    log:
        project.log("simulate_budget"),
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
            project.code("report"),
            project.budget_curve,
            project.budget_facts,
        ),
    output:
        project.budget_plot,
    log:
        project.log("plot_budget"),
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
        project.budget_plot,
        project.report,
