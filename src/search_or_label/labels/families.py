"""Letting the labels of related concepts settle each other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools
from search_or_label.labels.settling import ConceptLabels
from search_or_label.settings.relations import Relations


class Family(NamedTuple):
    """Related concepts' labels, and those of their labels that contradict each other."""

    labels: dict[int, ConceptLabels]
    clashing: dict[int, Bools]


def settle_together(
    concepts: list[int], alone: list[ConceptLabels], relations: Relations, inputs: str
) -> Family:
    """Let each related concept's labels settle those that follow from them."""
    if len(concepts) == 1:
        return Family({concepts[0]: replace(alone[0], digest=inputs)}, {})
    # A review outranks what contradicts it in another concept too.
    said = np.array([labels.states for labels in alone])
    reviewed = np.array([labels.answers.corrected for labels in alone])
    corrected, _ = relations.close(np.where(said == NOT_JUDGED, said, reviewed))
    closed, clashing = relations.close(np.where(corrected == NOT_JUDGED, said, corrected))
    together, handpicked = {}, np.any([labels.handpicked for labels in alone], axis=0)
    for concept, labels, states, certain in zip(concepts, alone, closed, corrected, strict=True):
        # What follows for a whole photo outranks a no to a crop of it.
        in_part = labels.presumed != labels.states
        is_moot = in_part & (states != NOT_JUDGED)
        certain = np.where(in_part & ~is_moot, labels.answers.corrected, certain)
        given = labels.answers.rows(~is_moot[labels.answers.photos])
        was_asked = (given.counts() > 0) | ((labels.answers.corrected != NOT_JUDGED) & ~is_moot)
        implied = (states != NOT_JUDGED) & ~was_asked
        answers = given.plus("", np.flatnonzero(implied), states[implied] == PRESENT, implied=True)
        left_alone = np.where(implied, NOT_JUDGED, answers.left_alone)
        together[concept] = replace(
            labels,
            states=states,
            answered=labels.answered | (states != NOT_JUDGED),
            answers=replace(answers, corrected=certain, left_alone=left_alone),
            handpicked=labels.handpicked | (implied & handpicked),
            boxes=labels.boxes.among(~is_moot[labels.boxes.rows]),
            digest=inputs,
        )
    return Family(together, dict(zip(concepts, clashing & (said != NOT_JUDGED), strict=True)))
