"""Answers about a part of a photo: a yes says where, and a no is no label."""

import numpy as np
import pytest

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.library.boxes import Box
from search_or_label.quality.weighing import weigh
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig
from tests.labels.votes import labels_of

LEFT, RIGHT = Box(0, 0, 0.25, 0.25), Box(0.75, 0, 0.25, 0.25)
CONCEPTS = [Concept(name="animal"), Concept(name="deer", parent="animal")]
KINDS = Relations.of(StudyConfig(photos="photos", concepts=CONCEPTS), CONCEPTS)


@pytest.mark.parametrize("purpose", ["model", "correction"])
def test_a_no_to_a_crop_is_no_label_and_implies_none(purpose):
    animal, deer = labels_of([(0, 0, ABSENT, "ann", purpose, LEFT)], 2, 2, relations=KINDS)
    assert animal.states[0] == deer.states[0] == deer.presumed[0] == NOT_JUDGED
    assert not animal.answered[0]
    assert not deer.answered[0]
    assert animal.presumed[0] == ABSENT
    assert animal.denied_in_part.tolist() == [0]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("purpose", ["model", "correction"])
@pytest.mark.parametrize(
    "whole", [(0, "bob", "model"), (0, "bob", "audit"), (0, "file", "file"), (1, "bob", "model")]
)
def test_a_yes_for_the_photo_is_not_contradicted_by_a_crop(order, purpose, whole):
    concept, annotator, chosen = whole
    rows = [(0, 0, ABSENT, "ann", purpose, LEFT), (concept, 0, PRESENT, annotator, chosen)]
    animal, _ = labels_of(rows[::order], 2, 2, relations=KINDS)
    assert animal.states[0] == PRESENT
    assert not len(animal.denied_in_part)
    assert not animal.answers.saying(False)[0]


def test_every_denied_crop_stands_but_only_the_last_box_of_a_find():
    rows = [
        (0, photo, state, "ann", "correction", box)
        for photo, state in ((0, 0), (1, 1))
        for box in (LEFT, RIGHT)
    ]
    boxes = labels_of(rows, 2)[0].boxes
    assert sorted(zip(boxes.rows, boxes.boxes[:, 0], strict=True)) == [(0, 0), (0, 0.75), (1, 0.75)]
    np.testing.assert_array_equal(boxes.present, boxes.rows == 1)


@pytest.mark.parametrize(
    "later", [(ABSENT, "correction"), (NOT_JUDGED, "withdrawn"), (NOT_JUDGED, "retracted")]
)
@pytest.mark.parametrize("state", [PRESENT, ABSENT])
def test_a_box_goes_with_its_answer(state, later):
    rows = [(0, 0, state, "ann", "model", LEFT), (0, 0, later[0], "ann", later[1])]
    assert not len(labels_of(rows, 1)[0].boxes.rows)


@pytest.mark.parametrize("earlier", [(PRESENT, "ann"), (NOT_JUDGED, "ann"), (NOT_JUDGED, "bob")])
def test_a_no_to_a_crop_replaces_ones_own_yes_and_any_unsure(earlier):
    rows = [(0, 0, *earlier, "model"), (0, 0, ABSENT, "ann", "correction", LEFT)]
    labels = labels_of(rows, 1)[0]
    assert labels.states[0] == NOT_JUDGED
    assert labels.denied_in_part.tolist() == [0]


def test_two_crops_of_a_photo_are_no_repeated_question():
    labels = labels_of([(0, 0, ABSENT, "ann", "model", box) for box in (LEFT, RIGHT)], 1)[0]
    assert labels.answers.previous.tolist() == [NOT_JUDGED]


@pytest.mark.parametrize("purpose", ["model", "correction"])
def test_a_no_to_a_crop_does_not_hand_the_photo_to_the_other_of_a_set(purpose):
    concepts = [Concept(name="deer"), Concept(name="empty")]
    config = StudyConfig(photos="photos", concepts=concepts, one_of=[["deer", "empty"]])
    relations, scores = Relations.of(config, concepts), np.linspace(4, -4, 60)
    rows = [(0, photo, int(photo < 30), "ann", "model") for photo in range(1, 60, 2)]
    labels = list(
        labels_of([*rows, (0, 0, ABSENT, "ann", purpose, LEFT)], 60, 2, relations=relations)
    )
    deer, empty = weigh(labels, [scores, -scores], relations, {}, elsewhere=[scores, -scores])
    assert deer.chance[0] > 0.7
    assert deer.chance[0] + empty.chance[0] == pytest.approx(1)
