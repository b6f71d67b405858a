"""What the budget policy buys on the coco study with no tags, as the mean of three seeds.

Usage: python -m benchmarks.budget [--features classic dinov2 siglip] [--baselines]
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import coco_arrays
from benchmarks.coco_study import SEEDS
from benchmarks.fields import f1
from benchmarks.in_memory import feature_spaces
from search_or_label.labels.timing import Timings
from search_or_label.models.evidence import Evidence
from search_or_label.papers.budget.simulation import KEPT_SHARES, BudgetSimulation
from search_or_label.papers.budget.trial import Trial
from search_or_label.papers.yan.simulation import ActionLog
from search_or_label.ranking import average_precision


def trial_without_tags(concepts):
    no_tags = np.zeros_like(concepts[0].tagged)
    evidence = [Evidence(c.keys, c.present.astype(np.int8), no_tags) for c in concepts]
    return Trial(feature_spaces(concepts), evidence, np.arange(len(no_tags)))


def tags_f1(trial, asked):
    """The mean F1 of the tags that these answers give to the photos that could be asked about."""
    tasks, is_typed = np.arange(len(asked.photo)), np.zeros(len(asked.photo), dtype=bool)
    log = ActionLog(tasks, is_typed, asked.photo, asked.concept, asked.present)
    pairs = zip(trial.tags(log, Timings()), trial.truth.T, strict=True)
    return np.mean([f1(own.tagged, present) for own, present in pairs])


def course(trial, simulation, questions):
    """A row for each share of the hours."""
    shares = [0, *KEPT_SHARES]
    curve = simulation.curve(questions, KEPT_SHARES)[0].set_axis(shares)
    f1s = [tags_f1(trial, simulation.within(questions, share)) for share in shares]
    return curve[["map", "map_share"]].assign(f1=f1s)


def measure(concepts, baselines):
    """Return the `course` of each policy, and some single figures."""
    trial = trial_without_tags(concepts)
    simulation = BudgetSimulation(trial, Timings())
    asked, stop = simulation.ask_by_policy(max(KEPT_SHARES))
    questions = {"default": asked}
    if baselines:
        questions["top_ranked"] = simulation.ask_evenly(top_ranked=True)
        questions["random_photos"] = simulation.ask_evenly(top_ranked=False)
    curves = {policy: course(trial, simulation, listed) for policy, listed in questions.items()}
    facts = {
        "full hours": simulation.full_hours,
        "full MAP": np.nanmean(trial.average_precisions(simulation.full_scores)),
        "stops at": stop,
        "zero-shot MAP": zero_shot_map(concepts, trial.held_out),
    }
    return pd.concat(curves), facts


def zero_shot_map(concepts, rows):
    if concepts[0].name_vectors[0] is None:
        return None
    scores = [c.views[0].photos[rows] @ c.name_vectors[0] for c in concepts]
    pairs = zip(concepts, scores, strict=True)
    return np.nanmean(
        [average_precision(concept.present[rows], column) for concept, column in pairs]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    parser.add_argument("--baselines", action="store_true")
    options = parser.parse_args()
    for features in options.features:
        studies = (coco_arrays.read_coco(features, options, seed)[1] for seed in SEEDS)
        curves, facts = zip(*(measure(study, options.baselines) for study in studies), strict=True)
        print(f"\n{features}\n{(sum(curves) / len(curves)).round(4).to_string()}")
        print(pd.DataFrame(facts).astype(float).mean().dropna().round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
