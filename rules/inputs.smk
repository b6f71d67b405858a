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


def code(step):
    """Changes with the code of a module in workflow/steps/."""
    return layout.digest(f"code/{step}")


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


def space_files(space="{space}"):
    """The collection's features in one space."""
    return [layout.catalogue, *(layout.features(space, shard) for shard in study.shards)]


def tile_files():
    return [
        layout.tiles(space, tiling.key, shard)
        for space, tiling in study.tilings.items()
        for shard in study.shards
    ]


def free_sources(concept, space):
    """What one concept's free models learn from in one space."""
    files = [layout.digest(f"free/{concept}"), *settings("seed")]
    if study.covers_web(space):
        for key in (concept, BACKGROUND):
            files += [layout.screened(key), layout.features(space, web_shard(key))]
    if concept in study.with_example_pictures and not study.space(space).file:
        files.append(layout.features(space, examples_shard(concept)))
    return files


def free_models(concepts, space):
    """All that some concepts' models are made of in one space before any label."""
    files = [layout.done(f"fit_basis/{space}")]
    trained = set(concepts).intersection(study.with_free_models)
    files += [layout.done(f"train_free_models/{concept}/{space}") for concept in sorted(trained)]
    if study.space(space).embeds_text:
        files.append(layout.done(f"embed_names/{space}"))
    return files


def model_files(wildcards):
    """What the model of all concepts depends on."""
    files = [layout.digest("concepts"), layout.digest("evidence"), *settings("learner", "spaces")]
    for space in study.space_names:
        files += free_models(study.concept_keys, space)
        files += [layout.done(f"train_models/{concept}/{space}") for concept in study.with_labels]
    return files + screened_web(study.concept_keys) + settings("web")


def tag_files(wildcards):
    """What the tags and their figures depend on."""
    files = [layout.digest("to_fetch"), *settings("answers", "export", "budget_hours", "timings")]
    return model_files(wildcards) + files


def measurements():
    return [layout.facts, layout.evaluation, layout.indicators, layout.predictors]


def labelled_collection(concepts):
    """What the readers of labels and features in workflow/simulations.py need."""
    files = [layout.digest("concepts"), *settings("spaces", "simulation")]
    files += [layout.digest(f"labels/{concept}") for concept in concepts]
    return files + [file for space in study.space_names for file in space_files(space)]


def job_settings():
    """What `job_for` and `read_sample` read."""
    return [*settings("timings", "simulation", "seed"), layout.digest("concepts")]


def downloaded_concepts():
    web = study.config.web
    return [*study.concept_keys, BACKGROUND] if web and web.downloads else []


def download_results():
    return rules.account_for_downloads.output if downloaded_concepts() else []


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
    free = [file for space in study.space_names for file in free_models(study.complete, space)]
    return labelled_collection(study.complete) + free
