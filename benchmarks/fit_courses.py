"""The constants that can be fitted to a record of how concepts fared, page by page."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.annotator import browse
from benchmarks.fields import f1
from search_or_label.labels.annotators import Rates
from search_or_label.labels.timing import Timings
from search_or_label.models.fitted import FITTED, Learning, Sharing
from search_or_label.models.from_names import NOT_FOUND_FROM
from search_or_label.quality.outlook import Course
from search_or_label.quality.sharing import Surprise
from search_or_label.study.folder import StudyFolder

CONCEPTS_A_FIELD = 18
PAGES = (0, 1, 2, 3, 5, 8)
_PLAUSIBLE = np.log([(0.3, 1), (0.1, 0.6), (10, 200), (0.5, 20)])
"""The bounds of `Learning`. On collections this small, a free fit would have learning never end."""


class State(NamedTuple):
    """One concept after some pages."""

    field: str
    concept: str
    pages: int
    seconds: float
    f1: float
    truth: object
    scores: object
    sampled: object
    expected: object
    bands: object


def record_states(field):
    concepts, rng, states = field.some_concepts(CONCEPTS_A_FIELD), np.random.default_rng(0), []
    seconds = dict.fromkeys(concepts, 0.0)
    field.begin()
    with field.serve() as client:
        for before, pages in zip((0, *PAGES), PAGES, strict=False):
            for concept in concepts * (pages - before):
                if (task := client.task(concept=concept))["mode"] != "done":
                    seconds[concept] += browse(client, task, 0, rng)
            snapshot = StudyFolder(field.folder / "study.yaml").read()[0]
            for concept in concepts:
                number, truth = snapshot.collection.concept_named(concept), field.truth[concept]
                tags, expected = snapshot.tags[number], snapshot.model[number].expectation
                head = field.name, concept, pages, seconds[concept], f1(tags.tagged, truth.values)
                known = truth.values, tags.scores, tags.belief.sampled, expected, tags.bands
                states.append(State(*head, *known))
    return states


def fit_sharing(states):
    """The spread of the names' surprises within a field, and that of the fields' means."""
    surprises = {}
    for state in states:
        expected = state.expected
        if not state.pages and expected.absence < NOT_FOUND_FROM and not expected.frequency:
            surprise = Surprise.of(state.scores, state.truth.astype(np.int8), expected)
            surprises.setdefault(state.field, []).append(surprise.log_odds)
    within = np.sqrt(np.mean([np.var(each, ddof=1) for each in surprises.values()]))
    between = np.sqrt(np.mean([np.mean(each) ** 2 for each in surprises.values()]))
    return Sharing(within_a_study=round(within, 2), between_studies=round(between, 2))


def steps_taken(states):
    """Yield each state's `Course`, the seconds to each later state, and the F1 gained by then."""
    for state in states:
        later = [s for s in states if s[:2] == state[:2] and s.seconds > state.seconds][:3]
        if later:
            course = Course.of(state.bands, Rates(), Timings())
            after = np.array([(s.seconds - state.seconds, s.f1 - state.f1) for s in later])
            yield course, *after.T


def fit_learning(states):
    """Least squares between the gains that were foretold and those that came."""
    steps, shipped = list(steps_taken(states)), FITTED.learning

    def as_constants(logs):
        return Learning(**dict(zip(Learning.model_fields, np.exp(logs).tolist(), strict=True)))

    def loss(logs):
        FITTED.learning = as_constants(logs)
        return sum(np.square(course.gains(seconds) - came).sum() for course, seconds, came in steps)

    found = minimize(loss, np.log([0.7, 0.4, 48, 1]), method="L-BFGS-B", bounds=_PLAUSIBLE)
    FITTED.learning = shipped
    return Learning(**{name: round(value, 3) for name, value in as_constants(found.x)})
