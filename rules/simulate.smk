# What complete labels cost: a forecast for every study, and simulations where labels allow.

from search_or_label.project.paths import SWEEP_FACTORS, SWEPT_PARAMETERS


rule simulate:
    input:
        project.simulation_report,


rule forecast_hours:
    input:
        planned(
            project.code("simulate"),
            labelled_collection(study.concept_keys),
            per_concept(project.concept_tags()),
            job_settings(),
        ),
    output:
        project.hours_forecast,
    log:
        project.log("forecast_hours"),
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
            project.code("simulate"),
            labelled_collection(study.complete),
        ),
    output:
        project.simulated_sample,
    log:
        project.log("draw_sample"),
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
            project.code("simulate"),
            project.simulated_sample,
            job_settings(),
        ),
    output:
        project.simulated_actions(),
        project.simulated_outcome(),
    log:
        project.log("simulate_method/{method}"),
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
            project.code("simulate"),
            project.simulated_sample,
            expand(project.simulated_outcome(), method=SIMULATED_METHODS),
        ),
    output:
        project.simulated_totals,
        project.simulated_recall,
        project.simulated_browsing,
    log:
        project.log("collect_simulations"),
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
            project.code("simulate"),
            project.simulated_sample,
            job_settings(),
        ),
    output:
        project.variation(),
    log:
        project.log("vary_parameter/{parameter}/{factor}"),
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
            project.code("simulate"),
            project.simulated_totals,
            expand(
                project.variation(),
                parameter=SWEPT_PARAMETERS,
                factor=SWEEP_FACTORS,
            ),
        ),
    output:
        project.sweep,
    log:
        project.log("collect_sweep"),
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
            project.code("report"),
            project.summary,
            project.catalogue,
            simulation_results(),
            settings("timings"),
        ),
    output:
        project.simulation_report,
    log:
        project.log("write_simulation_report"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(5),
    shell:
        step("write_simulation_report")
