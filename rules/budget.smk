# What a budget of hours buys, simulated from complete labels.

from search_or_label.study import budget_layout


def budget_results():
    """The files that the report reads from this stage: once asked for, they are kept up to date."""

    # The targets are not known until the rules have been read.
    def files(wildcards):
        targets = workflow.dag_settings.targets if workflow.dag_settings else ()
        if study.complete and ("budget" in targets or budget_layout.CURVE.exists()):
            return [budget_layout.CURVE, budget_layout.FACTS, budget_layout.PLOT]
        return []

    return files


def budget_inputs(wildcards):
    if not study.complete:
        sys.exit(
            "Error: `budget` simulates labelling from complete labels, and no concept has them. "
            "Set `labels` and `labels_complete`, or spend real hours with `search-or-label label`."
        )
    files = []
    for concept in study.complete:
        files += [layout.concept_name(concept), *evidence_files(concept)]
        for space in study.space_names:
            files += view_files(concept, space)
    return list(dict.fromkeys(files))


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
        step("{params.concepts}")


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
        step()


rule budget:
    input:
        budget_layout.PLOT,
        layout.REPORT,
