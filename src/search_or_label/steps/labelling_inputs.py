"""Reading all that the labelling server needs from the last run, and setting up its goal."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.effort.budget.policy import BudgetPolicy
from search_or_label.effort.complete.job import Job, join_features
from search_or_label.effort.timing import SECONDS_PER_HOUR
from search_or_label.errors import StudyError
from search_or_label.files import read_json
from search_or_label.steps.inputs import Catalogue, kept_web_rows
from search_or_label.steps.score_files import read_scores
from search_or_label.study import layout
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.plan import Listing, Summary
from search_or_label.study.store_records import Votes
from search_or_label.study.tables import read_csv
from search_or_label.study.votes import HumanLabels
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.goal import Goal
from search_or_label.workbench.goal_complete import CompleteGoal
from search_or_label.workbench.goal_model import ModelGoal
from search_or_label.workbench.hints import EXAMPLES
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.pictures import Pictures, Whereabouts

_RUN_FIRST = "Run `search-or-label run` first, or let it finish."


def read_last_run(config: StudyConfig) -> tuple[Summary, Catalogue]:
    """Return the study as it was last run, with the config's newer descriptions and settings."""
    if not layout.SUMMARY.exists() or not layout.CATALOGUE.exists():
        raise StudyError(f"The photos have not been catalogued yet. {_RUN_FIRST}")
    study, catalogue = Summary.read(), Catalogue.read()
    concepts = sorted(config.concepts or study.concepts, key=lambda concept: concept.key)
    if [concept.key for concept in concepts] != study.concept_keys:
        raise StudyError(f"The concepts have changed since the last run. {_RUN_FIRST}")
    needed = [
        layout.features(space, shard)
        for space in study.space_names
        for shard in catalogue.shard_names
    ]
    if missing := [path for path in needed if not path.exists()]:
        raise StudyError(f"{missing[0]} is missing. {_RUN_FIRST}")
    newer = {name: getattr(config, name) for name in ("budget_hours", "timings", "labelling")}
    updates = {"concepts": concepts, "config": study.config.model_copy(update=newer)}
    return study.model_copy(update=updates), catalogue


def read_collection(study: Summary, catalogue: Catalogue) -> Collection:
    planned = [read_json(layout.concept_labels(key)) for key in study.concept_keys]
    scores = [read_scores(key) if layout.scores(key).exists() else {} for key in study.concept_keys]
    if any(len(column) != len(catalogue) for models in scores for column in models.values()):
        raise StudyError(f"The scores are older than the list of photos. {_RUN_FIRST}")
    return Collection(
        photos=[catalogue.photo(place) for place in range(len(catalogue))],
        keys=catalogue.keys,
        concepts=study.concepts,
        scores=scores,
        listed=[replace(HumanLabels.from_json(labels), votes=Votes()) for labels in planned],
        tagged=[catalogue.tagged(key) for key in study.concept_keys],
        covered=catalogue.covered,
    )


def read_pictures(study: Summary, catalogue: Catalogue) -> Pictures:
    web = [_web_examples(key) if study.config.web else {} for key in study.concept_keys]
    if study.config.photos is None:
        return Pictures({}, web)
    originals: dict[str, Path] = {}
    for listing in (Listing.read(layout.listing(shard)) for shard in study.shards):
        originals.update(zip(listing.images, map(Path, listing.paths), strict=True))
    shards = [layout.working_copies(name) for name in catalogue.shard_names]
    places = zip(catalogue.images, catalogue.shards.tolist(), catalogue.rows.tolist(), strict=True)
    photos = {i: Whereabouts(shards[shard], row, originals.get(i)) for i, shard, row in places}
    return Pictures(photos, web)


def complete_goal(method: str, study: Summary, catalogue: Catalogue, live: LiveLabels) -> Goal:
    everything = np.arange(len(catalogue))
    features = join_features([catalogue.features(name)[everything] for name in study.space_names])
    config = study.config
    job = Job(features, len(study.concepts), seed=config.seed, page_size=config.labelling.page_size)
    return CompleteGoal(method, job, live)


def model_goal(
    study: Summary, catalogue: Catalogue, collection: Collection, live: LiveLabels
) -> Goal:
    page_size = study.config.labelling.page_size
    spaces = [catalogue.features(name) for name in study.space_names]
    policy = BudgetPolicy(
        spaces, catalogue.keys, collection.scores, tagged=collection.tagged, page_size=page_size
    )
    budget = study.config.budget_hours * SECONDS_PER_HOUR
    return ModelGoal(policy, collection, live, _to_probe(collection), budget, page_size)


def _to_probe(collection: Collection) -> list[int]:
    if not layout.RECOMMENDATIONS.exists():
        return list(range(len(collection.concepts)))
    verdicts = read_csv(layout.RECOMMENDATIONS)
    names = verdicts["concept"][verdicts["decision"] == "probe"]
    return sorted(n for n in map(collection.concept_number, names) if n is not None)


def _web_examples(concept: str) -> dict[str, Whereabouts]:
    if not layout.screened(concept).exists():
        return {}
    images = hdf5.read_arrays(layout.screened(concept), "images")["images"]
    shard = layout.working_copies(layout.web_shard(concept))
    return {images[row]: Whereabouts(shard, row) for row in kept_web_rows(concept)[:EXAMPLES]}
