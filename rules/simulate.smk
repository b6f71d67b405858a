# What complete labels cost: a forecast for every study, and simulations where labels allow.

from search_or_label.study import simulation_layout


rule simulate:
    input:
        simulation_layout.REPORT,


rule forecast_hours:
    input:
        labelled_collection(study.concept_keys),
        per_concept(layout.concept_tags()),
        job_settings(),
    output:
        simulation_layout.FORECAST,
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
        labelled_collection(study.complete),
    output:
        simulation_layout.SAMPLE,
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
        simulation_layout.SAMPLE,
        job_settings(),
    output:
        simulation_layout.actions(),
        simulation_layout.outcome(),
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
        simulation_layout.SAMPLE,
        expand(simulation_layout.outcome(), method=simulation_layout.METHODS),
    output:
        simulation_layout.TOTALS,
        simulation_layout.RECALL,
        simulation_layout.BROWSING,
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
        simulation_layout.SAMPLE,
        job_settings(),
    output:
        simulation_layout.variation(),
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
        simulation_layout.TOTALS,
        expand(
            simulation_layout.variation(),
            parameter=simulation_layout.SWEPT_PARAMETERS,
            factor=simulation_layout.SWEEP_FACTORS,
        ),
    output:
        simulation_layout.SWEEP,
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
        layout.SUMMARY,
        layout.CATALOGUE,
        simulation_results(),
        settings("timings"),
    output:
        simulation_layout.REPORT,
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
