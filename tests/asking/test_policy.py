"""The budget policy, as a function of the tags and of the pages in hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.arrays import NOT_JUDGED
from search_or_label.asking import value
from search_or_label.asking.policy import BudgetPolicy
from search_or_label.asking.tasks import BrowseTask
from search_or_label.asking.value import Pool
from search_or_label.cache import Cache
from search_or_label.library.frames import Frames
from search_or_label.models import basis
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.papers.yan.simulation import SimulatedAnnotator
from search_or_label.quality.tags import Tags
from search_or_label.sampling import keys_of
from search_or_label.settings.concepts import Concept
from tests.labels.votes import labels_of

CONCEPTS = [Concept(name="dog"), Concept(name="cat")]


class Collection:
    """Photos in which each of two concepts is one dimension, and its name a rough guess at that."""

    def __init__(self, photos, hashes=None, undescribed=0):
        rng = np.random.default_rng(0)
        features = rng.standard_normal((photos, 6)).astype(np.float32)
        self.truth, self.hashes = features[:, :2] > 1, hashes
        self.keys = keys_of(map(str, range(photos)), 0)
        described = self.keys[: photos - undescribed]
        self.frames = replace(Frames.of_whole_photos(described), photo_count=photos)
        names = np.eye(2, 6, dtype=np.float32) + np.eye(2, 6, 2, dtype=np.float32) / 2
        self.space = FeatureSpace.of_views("space", [SpaceView(features)], described, names)

    def tags(self, rows, cache=None):
        cache = cache or Cache()
        labels = labels_of(rows, len(self.keys), 2, self.hashes, cache=cache)

        def evidence(concept):
            return replace(Evidence.blank(self.keys), labels=labels[concept].states)

        model = Model(LEARNERS["tuned"], [self.space], self.frames, ["a", "b"], evidence, cache)
        return Tags(CONCEPTS, labels, model, self.keys, cache=cache)

    def true_answers(self, concept, photos):
        return [(concept, photo, self.truth[photo, concept], "ann", "model") for photo in photos]


@pytest.fixture(scope="module")
def collection():
    """Photos 200 to 249 are copies of the first fifty, and no run has seen the last twenty."""
    hashes = [str(photo - 200 if 200 <= photo < 250 else photo) for photo in range(300)]
    return Collection(300, hashes, undescribed=20)


def cells_of(pages):
    return [(page.concept, photo) for page in pages for photo in page.images]


@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000),
    answered=st.sampled_from([0, 0.1, 0.7, 1]),
    in_hand=st.sampled_from([0, 0.1, 0.7]),
    carries_on=st.booleans(),
)
def test_it_asks_about_no_photo_that_is_answered_reserved_a_copy_or_unseen(
    collection, seed, answered, in_hand, carries_on
):
    rng, rows, reserved = np.random.default_rng(seed), [], []
    for concept in range(2):
        rows += collection.true_answers(concept, np.flatnonzero(rng.random(200) < answered))
        rows += [(concept, photo, NOT_JUDGED, "ann", "model") for photo in range(250, 255)]
        reserved.append(BrowseTask(concept, tuple(np.flatnonzero(rng.random(280) < in_hand))))
    askable = {(c, photo) for c in range(2) for photo in [*range(200), *range(250, 280)]}
    askable -= set(cells_of(reserved))
    unanswered = askable - {row[:2] for row in rows}

    policy = BudgetPolicy(collection.tags(rows), reserved, carries_on=carries_on)
    for pages in (policy.next_pages(), policy.pages_of(0), policy.probe_pages(1)):
        assert len(cells_of(pages)) == len(set(cells_of(pages)))
        for page in pages:
            assert 0 < len(page.images) <= policy.page_size
            assert set(cells_of([page])) <= (askable if page.asked_before else unanswered)
    assert bool(policy.pages_of(0)) == any(concept == 0 for concept, _ in unanswered)


def test_pages_that_are_never_answered_cover_every_photo_once_and_then_end(collection):
    tags, reserved = collection.tags([]), []
    for _ in range(30):
        reserved += BudgetPolicy(tags, reserved, carries_on=True).next_pages()
    photos = [*range(200), *range(250, 280)]
    assert sorted(cells_of(reserved)) == [(c, photo) for c in range(2) for photo in photos]


def test_a_restart_changes_no_page(collection):
    cache, rows = Cache(), []
    for _ in range(4):
        pages = BudgetPolicy(collection.tags(rows, cache), carries_on=True).next_pages()
        assert pages == BudgetPolicy(collection.tags(rows), carries_on=True).next_pages()
        rows += collection.true_answers(pages[0].concept, pages[0].images)


def test_photos_outside_the_pool_are_scored_and_tagged_like_those_in_it(monkeypatch):
    """Release 07118bf scored only the pool, and tagged far too many of the other photos."""
    monkeypatch.setattr(value, "_MOST_PHOTOS", 600)
    monkeypatch.setattr(basis, "REFERENCE_PHOTOS", 200)
    collection, rows, cache = Collection(3000), [], Cache()
    for _ in range(6):
        for page in BudgetPolicy(collection.tags(rows, cache)).pages_of(0):
            rows += collection.true_answers(0, page.images)
    tags, truth = collection.tags(rows, cache), collection.truth[:, 0]
    is_in_pool = np.isin(np.arange(3000), Pool.of(tags, 0, np.ones(3000, bool)).photos)
    assert is_in_pool.sum() == 600
    assert is_in_pool[tags.labels[0].answered].all()
    tagged, shown = tags[0].tagged[~is_in_pool], truth[~is_in_pool]
    assert tagged.sum() == pytest.approx(shown.sum(), rel=0.2)
    assert shown[tagged].mean() > 0.85
    monkeypatch.setattr(value, "_MOST_PHOTOS", 3000)
    np.testing.assert_array_equal(collection.tags(rows)[0].scores, tags[0].scores)


@pytest.mark.parametrize("flipped", [0, 0.1])
def test_it_asks_again_only_if_answers_are_wrong(monkeypatch, flipped):
    monkeypatch.setattr(basis, "LANDMARKS", 128)
    collection, cache, rows, asked = Collection(1500), Cache(), [], []
    annotator = SimulatedAnnotator(collection.truth, np.full(collection.truth.shape, flipped))
    while len(asked) < 70 and not any(page.asked_before for page in asked):
        pages = BudgetPolicy(collection.tags(rows, cache), carries_on=True).next_pages()
        assert pages
        for page in pages:
            present = annotator.answer(page).present
            rows += [(page.concept, p, p in present, "ann", "model") for p in page.images]
        asked += pages
    assert any(page.asked_before for page in asked) == (flipped > 0)
