"""Letting the labels of related concepts settle each other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Ints, States
from search_or_label.cache import digest
from search_or_label.labels.settling import ConceptLabels
from search_or_label.settings.relations import Relations


class Family(NamedTuple):
    """Related concepts' labels, and the photos on which each one's contradict another's."""

    labels: dict[int, ConceptLabels]
    clashing: dict[int, Ints]


def settle_together(
    concepts: list[int], alone: list[ConceptLabels], relations: Relations
) -> Family:
    """Let each related concept's labels settle those that follow from them.

    A keyword list has families of hundreds, of which few have labels, and those on few photos. So
    only these photos are looked at, and a concept on which nothing bears is left as it is.
    """
    distinct = {id(labels): labels for labels in alone}.values()
    photos = np.flatnonzero(np.any([labels.states != NOT_JUDGED for labels in distinct], axis=0))
    # A review outranks what contradicts it in another concept too.
    said = np.array([labels.states[photos] for labels in alone])
    reviewed = np.array([labels.answers.corrected[photos] for labels in alone])
    corrected, _ = relations.close(np.where(said == NOT_JUDGED, said, reviewed))
    closed, clashing = relations.close(np.where(corrected == NOT_JUDGED, said, corrected))
    handpicked = np.any([labels.handpicked[photos] for labels in alone], axis=0)
    together, clashes = dict(zip(concepts, alone, strict=True)), {}
    for row, concept in enumerate(concepts):
        if (said[row] != NOT_JUDGED).any() or (closed[row] != NOT_JUDGED).any():
            together[concept] = _with_what_follows(
                alone[row], photos, closed[row], corrected[row], handpicked
            )
            clashes[concept] = photos[clashing[row] & (said[row] != NOT_JUDGED)]
    return Family(together, clashes)


def _with_what_follows(
    labels: ConceptLabels, photos: Ints, closed: States, corrected: States, handpicked: Bools
) -> ConceptLabels:
    """The last three have an entry for each of these `photos`."""
    states, certain = np.full((2, len(labels.states)), NOT_JUDGED, dtype=np.int8)
    states[photos], certain[photos] = closed, corrected
    # What follows for a whole photo outranks a no to a crop of it.
    in_part = labels.presumed != labels.states
    is_moot = in_part & (states != NOT_JUDGED)
    certain = np.where(in_part & ~is_moot, labels.answers.corrected, certain)
    given = labels.answers.rows(~is_moot[labels.answers.photos])
    was_asked = (given.counts() > 0) | ((labels.answers.corrected != NOT_JUDGED) & ~is_moot)
    implied = (states != NOT_JUDGED) & ~was_asked
    answers = given.plus("", np.flatnonzero(implied), states[implied] == PRESENT, implied=True)
    left_alone = np.where(implied, NOT_JUDGED, answers.left_alone)
    with_implied = labels.handpicked.copy()
    with_implied[photos] |= implied[photos] & handpicked
    return replace(
        labels,
        states=states,
        answered=labels.answered | (states != NOT_JUDGED),
        answers=replace(answers, corrected=certain, left_alone=left_alone),
        handpicked=with_implied,
        boxes=labels.boxes.among(~is_moot[labels.boxes.rows]),
        digest=digest([labels.digest, states, certain, with_implied]),
    )
