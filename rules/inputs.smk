# The lists of input files that vary with the study, or that several rules share.

import sys

from search_or_label.study import budget_layout, simulation_layout
from search_or_label.study.concepts import BACKGROUND


def settings(*names):
    return [layout.setting(name) for name in names]


def per_concept(pattern):
    return expand(pattern, concept=study.concept_keys)


def shard_listing(shard):
    concept = shard.removeprefix(layout.WEB_SHARD_PREFIX)
    if concept != shard and study.config.web.downloads:
        return layout.downloaded_listing(concept)
    return layout.listing(shard)


def working_copies(shards):
    """Nothing, for a collection that is known only by its features."""
    return expand(layout.working_copies(), shard=shards) if study.config.photos else []


def screened_web(concepts):
    return expand(layout.screened(), concept=concepts) if study.config.web else []


def evidence_files(concept="{concept}"):
    """What `Catalogue.evidence` reads."""
    return [
        layout.CATALOGUE,
        layout.COVERED,
        layout.concept_labels(concept),
        layout.concept_tags(concept),
    ]


def view_files(concept, space):
    """What `read_view` reads."""
    files = [layout.CATALOGUE, layout.HAS_WEB, layout.space_plan(space), *settings("seed")]
    files += [layout.features(space, shard) for shard in study.shards]
    if study.covers_web(space):
        for key in (concept, BACKGROUND):
            shard = layout.web_shard(key)
            files += [layout.screened(key), layout.features(space, shard)]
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
    return shard_listing(layout.web_shard(wildcards.concept)) if study.config.web else []


def simulation_results():
    files = [simulation_layout.FORECAST]
    if study.complete:
        files += [simulation_layout.SAMPLE, simulation_layout.TOTALS, simulation_layout.RECALL]
        files += expand(simulation_layout.outcome(), method=simulation_layout.METHODS)
    if study.complete and study.config.simulation.sweep:
        files.append(simulation_layout.SWEEP)
    return files


def labelled_collection(concepts):
    """What the readers of labels and features in steps/simulation_inputs.py need."""
    return [
        layout.CATALOGUE,
        layout.COVERED,
        layout.CONCEPTS,
        *expand(layout.concept_labels(), concept=concepts),
        *expand(layout.features(), space=study.space_names, shard=study.shards),
        *settings("spaces", "simulation"),
    ]


def job_settings():
    """What `job_for` reads."""
    return settings("timings", "simulation", "seed")


def budget_results():
    """Once asked for, the budget's results are kept up to date."""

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
