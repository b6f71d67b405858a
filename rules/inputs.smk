# The lists of input files that vary with the study, or that several rules share.

import sys

from search_or_label.layout import (
    SIMULATED_METHODS,
    WEB_SHARD_PREFIX,
    examples_shard,
    web_shard,
)
from search_or_label.settings.concepts import BACKGROUND


def planned(*inputs):
    """Wraps inputs that may hold plan files: paths, lists of them, and input functions.

    In a run that only looks, a plan file that would change gives way to its stand-in.
    """

    def paths(item, wildcards):
        item = item(wildcards) if callable(item) else item
        if isinstance(item, str | Path):
            return [Path(str(item).format_map(wildcards))]
        return [path for each in item for path in paths(each, wildcards)]

    return lambda wildcards: [this_run.stand_ins.get(p, p) for p in paths(inputs, wildcards)]


def settings(*names):
    return [layout.setting(name) for name in names]


def per_concept(pattern):
    return expand(pattern, concept=study.concept_keys)


def shard_listing(shard):
    concept = shard.removeprefix(WEB_SHARD_PREFIX)
    if concept != shard and study.config.web.downloads:
        return layout.downloaded_listing(concept)
    return layout.listing(shard)


def working_copies(shards):
    """Nothing, for a collection that is known only by its features."""
    return expand(layout.working_copies(), shard=shards) if study.config.photos else []


def screened_web(concepts):
    return expand(layout.screened(), concept=concepts) if study.config.web else []


def label_files(*concepts):
    """What `Catalogue.settled` reads."""
    related = sorted({key for concept in concepts for key in study.family(concept)})
    files = [*map(layout.concept_family, concepts), *map(layout.concept_labels, related)]
    return [layout.catalogue, layout.covered, *files]


def evidence_files(concept):
    """What `Catalogue.evidence` reads."""
    return [*label_files(concept), layout.concept_tags(concept), layout.concept_machines(concept)]


def all_evidence(wildcards):
    return sorted({file for key in study.concept_keys for file in evidence_files(key)})


def weighed_estimates(wildcards):
    """Only a concept with incomplete labels has estimates for the weights to correct."""
    return [layout.weighed] if len(study.complete) < len(study.concepts) else []


def view_files(concept, space):
    """What `read_view` reads."""
    files = [layout.catalogue, layout.has_web, layout.space_plan(space), *settings("seed")]
    files += [layout.features(space, shard) for shard in study.shards]
    if study.covers_web(space):
        for key in (concept, BACKGROUND):
            shard = web_shard(key)
            files += [layout.screened(key), layout.features(space, shard)]
    files.append(layout.concept_examples(concept))
    if concept in study.with_example_pictures and not study.space(space).file:
        files.append(layout.features(space, examples_shard(concept)))
    if study.space(space).embeds_text:
        files.append(layout.name_vector(space, concept))
    return files


def space_scores(concept="{concept}"):
    """What `read_space_scores` reads."""
    files = [layout.space_scores(concept, space) for space in study.space_names]
    return files + settings("spaces")


def downloaded_concepts():
    web = study.config.web
    return [*study.concept_keys, BACKGROUND] if web and web.downloads else []


def download_results():
    return rules.account_for_downloads.output if downloaded_concepts() else []


def all_views(wildcards):
    return [file for space in study.space_names for file in view_files(wildcards.concept, space)]


def web_listing(wildcards):
    return shard_listing(web_shard(wildcards.concept)) if study.config.web else []


def simulation_results():
    files = [layout.hours_forecast]
    if study.complete:
        files += [layout.simulated_sample, layout.simulated_totals, layout.simulated_recall]
        files += expand(layout.simulated_outcome(), method=SIMULATED_METHODS)
    if study.complete and study.config.simulation.sweep:
        files.append(layout.sweep)
    return files


def labelled_collection(concepts):
    """What the readers of labels and features in project/simulations.py need."""
    return [
        layout.concepts,
        *label_files(*concepts),
        *expand(layout.features(), space=study.space_names, shard=study.shards),
        *settings("spaces", "simulation"),
    ]


def job_settings():
    """What `job_for` and `read_sample` read."""
    return [*settings("timings", "simulation", "seed"), layout.relations, layout.concepts]


def budget_results():
    """Once asked for, the budget's results are kept up to date."""

    def files(wildcards):
        if study.complete and (
            "budget" in this_run.invocation.targets or layout.budget_curve.exists()
        ):
            return [layout.budget_curve, layout.budget_facts, layout.budget_plot]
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
