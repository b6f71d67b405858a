"""The budget policy against a simulated annotator, scored on photos that it never saw."""

from dataclasses import replace

import numpy as np

from search_or_label.labels.timing import Timings
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.spaces import FeatureSpace
from search_or_label.papers.budget.simulation import BudgetSimulation
from search_or_label.papers.budget.trial import Trial, is_held_out
from search_or_label.sampling import keys_of

PHOTOS = 450
KEYS = keys_of(map(str, range(PHOTOS)), 0)
FEATURES = np.random.default_rng(0).standard_normal((PHOTOS, 6)).astype(np.float32)
TRUTH = FEATURES[:, :2] > 1


def trial_of(features, truth):
    """Each concept's name is a rough guess at the dimension that decides it."""
    names = np.eye(2, 6, dtype=np.float32) + np.eye(2, 6, 2, dtype=np.float32)
    space = FeatureSpace.of_views("space", [SpaceView(features)], KEYS, names)
    evidence = [replace(Evidence.blank(KEYS), labels=shown.astype(np.int8)) for shown in truth.T]
    return Trial([space], evidence, np.arange(PHOTOS))


def test_the_policy_keeps_to_its_share_of_the_hours_and_beats_the_names():
    simulation = BudgetSimulation(trial_of(FEATURES, TRUTH), Timings())
    questions, _ = simulation.ask_by_policy(0.4)
    free, labelled = simulation.curve(questions, [1])[0].itertuples()
    assert 0.38 < labelled.hours_share <= 0.4
    assert labelled.map > free.map + 0.1


def test_the_held_out_photos_sway_no_question():
    held_out = is_held_out(KEYS)[:, None]
    changed = trial_of(np.where(held_out, -3 * FEATURES, FEATURES), TRUTH ^ held_out)
    before, after = (
        BudgetSimulation(trial, Timings()).ask_by_policy(0.2)[0]
        for trial in (trial_of(FEATURES, TRUTH), changed)
    )
    np.testing.assert_equal(vars(before), vars(after))
