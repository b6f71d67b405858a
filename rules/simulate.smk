# What complete labels cost: a forecast for every study, and simulations where labels allow.

from search_or_label.layout import SWEEP_FACTORS, SWEPT_PARAMETERS


rule simulate:
    input:
        layout.simulation_report,


rule forecast_hours:
    input:
        planned(
            code("simulate"),
            labelled_collection(study.with_labels),
            layout.digest("evidence"),
            job_settings(),
        ),
    output:
        layout.hours_forecast,
    log:
        layout.log("forecast_hours"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 1000),
        runtime=scaled(10, 20),
    shell:
        step("forecast_hours")


rule draw_sample:
    input:
        planned(
            code("simulate"),
            labelled_collection(study.complete),
        ),
    output:
        layout.simulated_sample,
    log:
        layout.log("draw_sample"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(2000, 1000),
        runtime=scaled(10, 20),
    params:
        concepts=study.complete,
    shell:
        step("draw_sample", "{params.concepts}")


rule simulate_method:
    input:
        planned(
            code("simulate"),
            layout.simulated_sample,
            job_settings(),
        ),
    output:
        layout.simulated_actions(),
        layout.simulated_outcome(),
    log:
        layout.log("simulate_method/{method}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(30),
    shell:
        step("simulate_method", "{wildcards.method}")


rule collect_simulations:
    input:
        planned(
            code("simulate"),
            layout.simulated_sample,
            expand(layout.simulated_outcome(), method=SIMULATED_METHODS),
        ),
    output:
        layout.simulated_totals,
        layout.simulated_recall,
        layout.simulated_browsing,
    log:
        layout.log("collect_simulations"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    shell:
        step("collect_simulations")


rule vary_parameter:
    input:
        planned(
            code("simulate"),
            layout.simulated_sample,
            job_settings(),
        ),
    output:
        layout.variation(),
    log:
        layout.log("vary_parameter/{parameter}/{factor}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(30),
    shell:
        step("vary_parameter", "{wildcards.parameter} {wildcards.factor}")


rule collect_sweep:
    input:
        planned(
            code("simulate"),
            layout.simulated_totals,
            expand(
                layout.variation(),
                parameter=SWEPT_PARAMETERS,
                factor=SWEEP_FACTORS,
            ),
        ),
    output:
        layout.sweep,
    log:
        layout.log("collect_sweep"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    shell:
        step("collect_sweep")


rule write_simulation_report:
    input:
        planned(
            code("report"),
            layout.summary,
            layout.catalogue,
            simulation_results(),
            settings("timings"),
        ),
    output:
        layout.simulation_report,
    log:
        layout.log("write_simulation_report"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(5),
    shell:
        step("write_simulation_report")
