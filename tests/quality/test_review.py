import numpy as np

from search_or_label.labels.settling import HumanLabels
from search_or_label.library.finder import PhotoFinder
from search_or_label.quality.review import find_doubts
from search_or_label.settings.relations import Relations


def test_labels_that_the_model_doubts_come_first():
    images = [f"{number:02}" for number in range(60)]
    scores = np.arange(60.0)
    present = [*images[40:58], images[59], images[2]]
    absent = sorted(set(images[1:]) - set(present))
    settled = HumanLabels(present, absent).settle(PhotoFinder(images), np.zeros(60, bool))
    doubts = find_doubts([settled], [scores], Relations(), {})[0]
    order = doubts.order(left_out=scores == 30)
    assert set(order[:2]) == {2, 58}
    assert set(order) == set(range(1, 60)) - {30}
    assert [doubts.note(photo) for photo in (2, 3, 59)] == ["model disagrees", None, None]
