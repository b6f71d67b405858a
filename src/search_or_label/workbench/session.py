"""Putting the labelling server together from what the last run left."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from fastapi import FastAPI

from search_or_label import hdf5
from search_or_label.effort.budget.policy import BudgetPolicy
from search_or_label.effort.complete.job import Job, join_features
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings
from search_or_label.errors import StudyError
from search_or_label.files import read_json
from search_or_label.project.catalogue import Catalogue, kept_web_rows
from search_or_label.project.locks import held_alone
from search_or_label.project.paths import Project, web_shard
from search_or_label.project.plan import Summary, read_listings
from search_or_label.project.results import RUN_FIRST, read_scores
from search_or_label.quality.annotators import Rates
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.relations import Relations
from search_or_label.study.store import LabelStore
from search_or_label.study.store_records import Votes
from search_or_label.study.tables import read_csv
from search_or_label.study.votes import HumanLabels
from search_or_label.workbench.access import Access
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.dispatcher import Dispatcher
from search_or_label.workbench.goal import Goal
from search_or_label.workbench.goal_complete import CompleteGoal
from search_or_label.workbench.goal_model import ModelGoal
from search_or_label.workbench.hints import EXAMPLES
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.pictures import Pictures, Whereabouts
from search_or_label.workbench.routes import create_app


@contextmanager
def labelling_app(
    project: Project, config: StudyConfig, method: str | None, access: Access
) -> Iterator[FastAPI]:
    """Yield the app for `--goal complete` by this method, or with None for `--goal model`."""
    study, catalogue = _read_last_run(project, config)
    # Two servers would hand out the same tasks.
    refusal = "This study is already being served. Any number of people can share its link."
    with held_alone(project.server_lock, refusal), LabelStore(project.label_store) as store:
        collection = _read_collection(project, study, catalogue)
        live = LiveLabels(collection, store)
        if method is None:
            goal = _model_goal(study, catalogue, collection, live)
        else:
            goal = _complete_goal(method, study, catalogue, collection, live)
        pictures, timings = (
            _read_pictures(project, study, catalogue),
            Timings(**dict(config.timings)),
        )
        with Dispatcher(collection, store, live, goal, config.labelling, timings) as dispatcher:
            yield create_app(dispatcher, pictures, access, project.name)


def _read_last_run(project: Project, config: StudyConfig) -> tuple[Summary, Catalogue]:
    """Return the study as it was last run, with the config's newer descriptions and settings."""
    if not project.summary.exists() or not project.catalogue.exists():
        raise StudyError(f"The photos have not been catalogued yet. {RUN_FIRST}")
    study, catalogue = Summary.read(project), Catalogue.read(project)
    concepts = sorted(config.concepts or study.concepts, key=lambda concept: concept.key)
    if [concept.key for concept in concepts] != study.concept_keys:
        raise StudyError(f"The concepts have changed since the last run. {RUN_FIRST}")
    needed = [
        project.features(space, shard)
        for space in study.space_names
        for shard in catalogue.shard_names
    ]
    if missing := [path for path in needed if not path.exists()]:
        raise StudyError(f"{missing[0]} is missing. {RUN_FIRST}")
    newer = {
        name: getattr(config, name)
        for name in ("budget_hours", "timings", "labelling", "one_of", "at_most_one_of")
    }
    updates = {"concepts": concepts, "config": study.config.model_copy(update=newer)}
    return study.model_copy(update=updates), catalogue


def _read_collection(project: Project, study: Summary, catalogue: Catalogue) -> Collection:
    planned = [read_json(project.concept_labels(key)) for key in study.concept_keys]
    scores = [
        read_scores(project, key) if project.scores(key).exists() else {}
        for key in study.concept_keys
    ]
    if any(len(column) != len(catalogue) for models in scores for column in models.values()):
        raise StudyError(f"The scores are older than the list of photos. {RUN_FIRST}")
    weighed = read_json(project.weighed) if project.weighed.exists() else {}
    return Collection(
        photos=[catalogue.photo(place) for place in range(len(catalogue))],
        keys=catalogue.keys,
        concepts=study.concepts,
        scores=scores,
        listed=[replace(HumanLabels.from_json(labels), votes=Votes()) for labels in planned],
        tagged=[catalogue.tagged(key) for key in study.concept_keys],
        covered=catalogue.covered,
        relations=Relations.of(study.config, study.concepts),
        rates={name: Rates(**own) for name, own in weighed.get("rates", {}).items()},
    )


def _read_pictures(project: Project, study: Summary, catalogue: Catalogue) -> Pictures:
    web = [_web_examples(project, key) if study.config.web else [] for key in study.concept_keys]
    if study.config.photos is None:
        return Pictures({}, web)
    originals: dict[str, Path] = {}
    for listing in read_listings(project).values():
        originals.update(
            zip(listing.images, map(project.root.joinpath, listing.paths), strict=True)
        )
    photos = {
        image: Whereabouts(*catalogue.working_copy(place), pixels, originals.get(image))
        for place, (image, pixels) in enumerate(map(catalogue.photo, range(len(catalogue))))
    }
    return Pictures(photos, web)


def _complete_goal(
    method: str, study: Summary, catalogue: Catalogue, collection: Collection, live: LiveLabels
) -> Goal:
    everything = np.arange(len(catalogue))
    features = join_features([catalogue.features(name)[everything] for name in study.space_names])
    config = study.config
    job = Job(features, len(study.concepts), seed=config.seed, page_size=config.labelling.page_size)
    job.relations = collection.relations
    return CompleteGoal(method, job, live)


def _model_goal(
    study: Summary, catalogue: Catalogue, collection: Collection, live: LiveLabels
) -> Goal:
    page_size = study.config.labelling.page_size
    spaces = [catalogue.features(name) for name in study.space_names]
    policy = BudgetPolicy(
        spaces,
        catalogue.keys,
        collection.scores,
        tagged=collection.tagged,
        machines=[list(catalogue.machines(key).values()) for key in study.concept_keys],
        relations=collection.relations,
        page_size=page_size,
    )
    budget = study.config.budget_hours * SECONDS_PER_HOUR
    return ModelGoal(
        policy, collection, live, _to_probe(catalogue.project, collection), budget, page_size
    )


def _to_probe(project: Project, collection: Collection) -> list[int]:
    if not project.recommendations.exists():
        return list(range(len(collection.concepts)))
    verdicts = read_csv(project.recommendations)
    names = verdicts["concept"][verdicts["decision"] == "probe"]
    return sorted(n for n in map(collection.concept_number, names) if n is not None)


def _web_examples(project: Project, concept: str) -> list[Whereabouts]:
    if not project.screened(concept).exists():
        return []
    shard = project.working_copies(web_shard(concept))
    hashes, rows = hdf5.read_arrays(shard, "hashes")["hashes"], kept_web_rows(project, concept)
    return [Whereabouts(shard, row, hashes[row]) for row in rows[:EXAMPLES]]
