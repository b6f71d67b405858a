"""A list of over a hundred names, of which few are in the photos."""

from dataclasses import replace

import numpy as np
import pytest

from search_or_label.arrays import ABSENT, PRESENT
from search_or_label.asking.policy import BudgetPolicy
from search_or_label.cache import Cache
from search_or_label.library.frames import Frames
from search_or_label.models.evidence import Evidence
from search_or_label.models.from_names import Names
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.parts import NewPhotos
from search_or_label.models.spaces import FeatureSpace
from search_or_label.quality.tags import Tags
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of
from tests.quality.named import KEYS, KINDS, PHOTOS, f1, features_with, noise

NAMES = 120
DOG, WOLF, MEADOW, CAT, ANIMAL, FAINT, YETI, OUTDOORS = range(8)
RELATIONS = Relations([[kind, ANIMAL] for kind in (DOG, WOLF, CAT, YETI)])
DOGS, CATS, WOLVES = KINDS < 3, KINDS == 3, np.arange(PHOTOS) % 100 == 4
MATCHES = [noise(0.8, seed) for seed in range(NAMES)]
MATCHES[DOG] += 11 * DOGS
MATCHES[CAT] += 11 * CATS
MATCHES[WOLF] += 11 * WOLVES
MATCHES[MEADOW] += 9 * (KINDS == 0)
MATCHES[FAINT] += 6 * (KINDS == 9)
MATCHES[OUTDOORS] += 5.5
FEATURES = features_with(MATCHES)


def tags_of(rows=(), listed=True, cache=None, relations=RELATIONS, typed=()):
    axes, cache = np.eye(FEATURES.shape[1], dtype=np.float32), cache or Cache()
    vectors = axes[:NAMES].copy()
    # A dog's photo then matches `wolf` as well as it does `meadow`.
    vectors[WOLF] = 0.7 * (axes[WOLF] + axes[DOG]) + 0.3 * axes[WOLF]
    everyday = 0.1 * np.vstack([axes[NAMES:], -axes[NAMES:]])
    names = Names(vectors, everyday, frozenset(range(NAMES * listed)), relations.parents)
    names = replace(names, typed=frozenset(typed))
    space = FeatureSpace("space", FEATURES, KEYS, "features", cache, lambda: names)
    labels = labels_of(rows, PHOTOS, NAMES, relations=relations)
    concepts = [Concept(name=f"name {number}") for number in range(NAMES)]
    model = Model(
        LEARNERS["tuned"],
        [space],
        Frames.of_whole_photos(KEYS),
        [concept.key for concept in concepts],
        lambda concept: replace(Evidence.blank(KEYS), labels=labels[concept].states),
        cache,
    )
    unsighted = frozenset(np.flatnonzero(~space.sighted).tolist())
    return Tags(concepts, labels, model, KEYS, cache=cache, unsighted=lambda: unsighted)


def said(concept, photos, state):
    return [(concept, photo, state, "ann", "model") for photo in photos]


def test_only_what_is_plainly_there_is_tagged():
    tags = tags_of()
    assert [number for number, own in enumerate(tags) if own.tagged.any()] == [
        *(DOG, WOLF, MEADOW, CAT, ANIMAL)
    ]
    assert min(f1(tags[DOG].tagged, DOGS), f1(tags[CAT].tagged, CATS)) > 0.9
    assert tags_of(listed=False)[FAINT].tagged.sum() > 3


def test_a_like_name_loses_to_the_better_one_and_an_unlike_one_does_not():
    tags = tags_of(relations=Relations())
    assert f1(tags[WOLF].tagged, WOLVES) > 0.9
    assert tags[MEADOW].tagged[KINDS == 0].mean() > 0.7
    unlisted = tags_of(listed=False, relations=Relations())
    lead = [
        own[WOLF].scores[WOLVES].min() - own[WOLF].scores[DOGS].max() for own in (tags, unlisted)
    ]
    assert lead[0] > lead[1] + 1


def test_a_term_that_is_not_found_gets_no_model_until_it_is_looked_at():
    tags = tags_of()
    row = tags.rows[FAINT]
    assert (row["tagged"], row["next_step"], tags.overview.unchecked) == (0, "done", 5)
    assert sorted(tags.model._columns) == tags.awake == [DOG, WOLF, MEADOW, CAT, ANIMAL]
    assert not tags[FAINT].tagged.any()
    assert (KINDS[tags[FAINT].view("cut")] == 9).mean() > 0.9
    (page,) = BudgetPolicy(tags).pages_of(FAINT)
    assert (KINDS[list(page.images)] == 9).any()


def test_a_yes_wakes_it_but_a_no_or_a_yes_that_is_taken_back_does_not():
    shown = np.flatnonzero(KINDS == 9)[:10]
    yeses, noes = said(FAINT, shown, PRESENT), said(FAINT, range(20, 29), ABSENT)
    assert f1(tags_of(yeses + noes)[FAINT].tagged, KINDS == 9) > 0.8
    assert FAINT in tags_of(noes).dormant
    assert FAINT in tags_of([yeses[0], (FAINT, shown[0], -1, "ann", "retracted")]).dormant


def test_a_parent_that_is_not_found_itself_has_just_its_kinds_tags():
    tags = tags_of(said(CAT, [9], PRESENT))
    kinds = np.any([tags[kind].tagged for kind in (DOG, WOLF, CAT)], axis=0)
    assert tags[ANIMAL].tagged.tolist() == kinds.tolist()
    assert tags[ANIMAL].tagged[9]


def test_a_no_to_a_parent_takes_its_kinds_tags_and_wakes_none():
    assert tags_of()[DOG].tagged[0]
    tags = tags_of(said(ANIMAL, [0], ABSENT))
    assert [tags[DOG].tagged[0], tags[ANIMAL].tagged[0]] == [False, False]
    assert tags.labels[YETI].states[0] == ABSENT
    assert tags.rows[YETI]["tagged"] == 0
    assert YETI not in tags.model._columns


def test_an_answer_about_one_kind_leaves_its_siblings_as_they_were():
    before = tags_of(cache=(cache := Cache()))[CAT]
    assert tags_of(said(DOG, [0, 1], PRESENT), cache=cache)[CAT] is before


@pytest.mark.parametrize("seed", range(5))
def test_every_tag_brings_its_parent_whatever_was_said(seed):
    rng = np.random.default_rng(seed)
    cells = zip(rng.choice([DOG, CAT, ANIMAL, YETI], 6), rng.permutation(8), strict=False)
    tags = tags_of([row for c, photo in cells for row in said(c, [photo], rng.integers(2))])
    for kind, parent in RELATIONS.parents:
        assert not (tags[kind].tagged & ~tags[parent].tagged).any()
    assert all((own.tagged == tags[number].tagged).all() for number, own in enumerate(tags))


def test_a_typed_name_that_fits_all_photos_tags_them_in_a_long_list_too():
    tags = tags_of(typed=range(NAMES))
    assert tags[OUTDOORS].tagged.mean() > 0.9
    assert not tags[FAINT].tagged.any()
    assert (tags[WOLF].tagged == tags_of()[WOLF].tagged).all()


def test_the_first_minutes_go_where_most_wrong_tags_are():
    tags = tags_of()
    wrong = {c: tags[c].bands.wrong_tags for c in (DOG, WOLF, MEADOW, CAT)}
    most, fewest = max(wrong, key=wrong.get), min(wrong, key=wrong.get)
    assert wrong[most] > 2 * wrong[fewest]
    assert BudgetPolicy(tags).next_pages()[0].concept == most
    assert tags.overview.advice.text.startswith(f"Label name {most},")


def test_new_photos_score_as_those_of_the_collection_do():
    model = tags_of(relations=Relations()).model
    scores = model.detached(WOLF).score_new(NewPhotos([FEATURES]))
    assert scores == pytest.approx(model[WOLF].best, abs=1e-3)
