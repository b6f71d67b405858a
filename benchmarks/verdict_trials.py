"""Train a learner on made-up concepts, and put each concept's indicators beside its true APs."""

import pickle
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.coco_study import WORK
from benchmarks.in_memory import feature_spaces, model_of
from benchmarks.verdict_concepts import keyword_source, made_up_study
from search_or_label.arrays import NOT_JUDGED
from search_or_label.cache import Cache
from search_or_label.models.evidence import Evidence
from search_or_label.papers.kennedy.indicators import read_indicators
from search_or_label.quality.probe import PROBE_SIZE, draw_probe
from search_or_label.ranking import average_precision

CACHE = WORK / "verdict"
"""Trained scores. Delete it after a change to a learner or to the made-up concepts."""

LANDMARKS = 256
"""Fewer than the tuned learner's own, which makes a thousand concepts affordable."""

SITUATIONS = ("tags", "name", "probe", "tags and probe", "probe alone")
"""What a user has besides web images. For `probe alone`, there are not even those."""


@dataclass(frozen=True)
class Trial:
    """One concept's scores from complete labels, and (labels, student's scores) by situation."""

    evidence: Evidence
    scores: dict
    probes: dict

    def seen(self, situation):
        """The scores and evidence that a user in this situation has."""
        scores = free_scores(self.scores, situation)
        evidence = Evidence.blank(self.evidence.keys)
        if situation in self.probes:
            labels, student = self.probes[situation]
            scores, evidence = scores | student, replace(evidence, labels=labels)
        if "tags" in situation:
            evidence = replace(evidence, tagged=self.evidence.tagged)
        return scores, evidence


def free_scores(scores, situation):
    models = [] if situation == "probe alone" else ["search", "zero_shot"]
    models += ["tag"] if "tags" in situation else []
    return {model: scores[model] for model in models if model in scores}


def keyword_studies(half, learner, count):
    """Yield the trials of each study made from the `fit` or the `check` half of the keywords."""
    sources = {name: keyword_source(name, half) for name in ("corel16k", "mediamill2k")}
    for number in range(count):
        source = sources["mediamill2k" if number % 4 == 3 else "corel16k"]
        seed = number if half == "fit" else 10_000 + number
        concepts = made_up_study(source, seed)
        yield cached_trials(f"{half}-{number}", concepts, learner, any_probe=half == "fit")


def cached_trials(name, concepts, learner, *, any_probe=False, landmarks=LANDMARKS):
    """With `any_probe`, probes vary in size and in how they are chosen, as users' own do."""
    path = CACHE / f"{learner}-{name}.pickle"
    if not path.exists():
        rng, cache, trials = np.random.default_rng(list(name.encode())), Cache(), []
        with patch("search_or_label.models.basis.LANDMARKS", landmarks):
            for concept in concepts:
                spaces = feature_spaces([concept], cache=cache)
                evidence = Evidence(concept.keys, concept.present.astype(np.int8), concept.tagged)
                trials.append(_trial(learner, spaces, evidence, rng, any_probe))
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(trials))
    return pickle.loads(path.read_bytes())


def study_tables(trials, situation):
    """Return the indicators, and the true AP of each model, with a row a concept."""
    indicators, truth = {}, {}
    for concept, trial in enumerate(trials):
        if "probe" in situation and situation not in trial.probes:
            continue
        scores, evidence = trial.seen(situation)
        kind, found = read_indicators(scores, evidence)
        indicators[concept] = {"evidence": kind} | found
        present = trial.evidence.labels == 1
        known = free_scores(trial.scores, situation) | {"annotation": trial.scores["annotation"]}
        truth[concept] = {"chance": present.mean()} | {
            model: average_precision(present, values) for model, values in known.items()
        }
    return pd.DataFrame.from_dict(indicators, orient="index"), pd.DataFrame.from_dict(
        truth, orient="index"
    )


def _trial(learner, spaces, evidence, rng, any_probe):
    scores = model_of(spaces, [evidence], learner).compared(0).scores
    bare = [replace(space, names=None, pictures_of=lambda _: None) for space in spaces]
    probes = {}
    for situation in ["probe", "tags and probe"] + ["probe alone"] * (rng.random() < 0.2):
        rows = _ask(free_scores(scores, situation), evidence.keys, rng, any_probe)
        labels = np.full_like(evidence.labels, NOT_JUDGED)
        labels[rows] = evidence.labels[rows]
        probed = replace(Evidence.blank(evidence.keys), labels=labels)
        student = model_of(bare, [probed], learner).compared(0).scores
        probes[situation] = labels, {m: s for m, s in student.items() if m == "annotation"}
    return Trial(evidence, scores, probes)


def _ask(free, keys, rng, any_probe):
    order, size = draw_probe(free, keys, None).items, PROBE_SIZE
    if any_probe:
        if rng.random() < 0.25:
            size = int(np.exp(rng.uniform(np.log(60), np.log(len(keys) / 2))))
        if free and (draw := rng.random()) < 0.35:
            order = np.argsort(-sum(free.values())) if draw < 0.2 else rng.permutation(len(keys))
    return order[:size]
