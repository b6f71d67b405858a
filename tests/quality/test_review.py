import numpy as np

from search_or_label.labels.answers import LABELS_FILE
from search_or_label.labels.settling import LISTED
from search_or_label.quality.review import find_doubts
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of


def test_labels_that_the_model_doubts_come_first():
    scores, present = np.arange(60.0), {*range(40, 58), 59, 2}
    rows = [(0, photo, photo in present, LABELS_FILE, LISTED) for photo in range(1, 60)]
    settled = labels_of(rows, photos=60)[0]
    doubts = find_doubts([settled], [scores], Relations(), {})[0]
    order = doubts.order(left_out=scores == 30)
    assert set(order[:2]) == {2, 58}
    assert set(order) == set(range(1, 60)) - {30}
    assert [doubts.note(photo) for photo in (2, 3, 59)] == ["model disagrees", None, None]
