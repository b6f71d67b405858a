"""Names and labels in regions, on made-up vectors with a concept in one region of a photo."""

from dataclasses import replace

import numpy as np
import pytest

from search_or_label.arrays import NOT_JUDGED
from search_or_label.cache import Cache
from search_or_label.features.regions import CELLS, Regions, pack
from search_or_label.library.boxes import BoxedAnswers
from search_or_label.library.frames import Frames
from search_or_label.models import from_regions
from search_or_label.models import model as model_module
from search_or_label.models.concept_model import ConceptModel
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.parts import NewPhotos
from search_or_label.models.spaces import FeatureSpace
from search_or_label.ranking import average_precision
from search_or_label.sampling import keys_of
from tests.models.concepts import examples

PHOTOS, DIMENSIONS = 400, 48
KEYS = keys_of(map(str, range(PHOTOS)), 0)
RNG = np.random.default_rng(0)
SHOWN, PLACES = RNG.random(PHOTOS) < 0.2, RNG.integers(len(CELLS), size=PHOTOS)
THING, COMPANION, *EVERYDAY = np.eye(DIMENSIONS, dtype=np.float32)[:12]


def embedded(strength=4.5, companion=0.0):
    """The whole photo is the mean of its regions. A `companion` lies beside each of the things."""
    regions = np.random.default_rng(1).normal(size=(PHOTOS, len(CELLS), DIMENSIONS))
    regions[SHOWN, PLACES[SHOWN]] += strength * THING
    first = np.flatnonzero(SHOWN)[:6]
    regions[first, PLACES[first] - 1] += companion * COMPANION
    regions[..., -1] += 30
    vectors = np.hstack([regions.mean(axis=1, keepdims=True), regions])
    return (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float32)


EMBEDDED = embedded()


def space_of(vectors=EMBEDDED, names=(), with_regions=True):
    everyday = np.array(EVERYDAY) if len(names) else None
    space = FeatureSpace.of_views("space", [SpaceView(vectors[:, 0])], KEYS, names, everyday)
    regions = Regions.of(list(map(pack, vectors))) if with_regions else None
    return replace(space, regions=lambda: regions)


def fitted(space, labels=None, cache=None, concepts=("thing",), **more):
    evidence = replace(Evidence.blank(KEYS), **more)
    evidence = evidence if labels is None else replace(evidence, labels=labels.astype(np.int8))
    return Model(
        LEARNERS["tuned"],
        [space],
        Frames.of_whole_photos(KEYS),
        concepts,
        lambda _: evidence,
        cache,
    )


def first(count):
    return np.where(np.arange(PHOTOS) < count, SHOWN, NOT_JUDGED)


def boxed(photos, present=True):
    boxes = np.column_stack([CELLS[PLACES[photos]], np.full(len(photos), np.nan)])
    return BoxedAnswers(photos, boxes, np.full(len(photos), present))


def share_in_place(column, photos):
    return np.isclose(column.pointer.boxes(photos), CELLS[PLACES[photos]]).all(axis=1).mean()


@pytest.mark.parametrize(
    ("names", "labels"), [([THING], None), ([], first(200))], ids=["name", "labels"]
)
def test_a_thing_in_one_region_is_found_and_pointed_at(names, labels):
    column, plain = (
        fitted(space_of(names=names, with_regions=r), labels)[0] for r in (True, False)
    )
    assert average_precision(SHOWN[200:], column.best[200:]) > 0.85
    assert average_precision(SHOWN[200:], plain.best[200:]) < 0.55
    assert share_in_place(column, np.flatnonzero(SHOWN)) > 0.9
    assert column.pointer.is_small
    assert plain.pointer is None


def test_a_subject_that_fills_its_photos_goes_by_the_whole():
    vectors = EMBEDDED.copy()
    vectors[SHOWN, 0] += 0.15 * THING
    shares = [
        fitted(space_of(own, [THING]))[0].parts[0]["zero_shot.regions"][0]
        for own in (vectors, EMBEDDED)
    ]
    assert shares[0] < shares[1] == pytest.approx(25 / 33)


def test_a_box_teaches_more_than_a_yes():
    space, finds = space_of(embedded(companion=9)), np.flatnonzero(SHOWN)[:6]
    picked = np.isin(np.arange(PHOTOS), finds)
    labels = np.where(picked, 1, NOT_JUDGED)
    plain, pointed = (
        average_precision(
            SHOWN[~picked], fitted(space, labels, handpicked=picked, boxes=boxes)[0].best[~picked]
        )
        for boxes in (BoxedAnswers(), boxed(finds))
    )
    assert pointed > 0.75 > 0.5 > plain


@pytest.mark.parametrize("names", [[], [THING]])
def test_no_label_or_box_sways_its_own_photos_score(names):
    space, labels = space_of(names=names), first(120)
    before = fitted(space, labels)[0].best
    for photo in (np.flatnonzero(SHOWN)[0], np.flatnonzero(~SHOWN)[0]):
        changed = labels.copy()
        changed[photo] = 1 - labels[photo]
        after = fitted(space, changed)[0].best
        assert after[photo] == pytest.approx(before[photo], abs=2e-3)
        assert np.abs(after - before).max() > 0.02
    found = np.flatnonzero(SHOWN)[:1]
    assert fitted(space, labels, boxes=boxed(found))[0].best[found] == pytest.approx(
        before[found], abs=2e-3
    )


def test_a_small_box_leaves_the_rest_of_its_photo_out_of_the_handpicked_part():
    photos = np.flatnonzero(SHOWN)[:4]
    is_picked = np.isin(np.arange(PHOTOS), photos)
    labels = np.where(is_picked, 1, NOT_JUDGED)
    plain = fitted(space_of(), labels, handpicked=is_picked)[0]
    pointed = fitted(space_of(), labels, handpicked=is_picked, boxes=boxed(photos))[0]
    assert set(plain.model.shares) == {"regional", "handpicked"}
    assert set(pointed.model.shares) == {"regional"}


def test_a_denied_crop_leaves_the_rest_of_the_photo_in_play():
    vectors, (once, twice) = EMBEDDED.copy(), np.flatnonzero(SHOWN)[:2]
    elsewhere = (PLACES[twice] + 12) % len(CELLS)
    vectors[twice, 1 + elsewhere] = vectors[twice, 1 + PLACES[twice]]
    labels, denied = np.full(PHOTOS, NOT_JUDGED), np.array([once, twice])
    labels[denied] = 0
    column = fitted(space_of(vectors, [THING]), labels, boxes=boxed(denied, present=False))[0]
    assert column.best_elsewhere[once] < column.best[once] - 0.5
    assert column.best_elsewhere[twice] == pytest.approx(column.best[twice], abs=0.01)
    np.testing.assert_allclose(column.pointer.boxes(denied[1:])[0], CELLS[elsewhere], atol=1e-6)


def test_new_photos_score_as_those_of_the_collection_do():
    space = space_of(names=[THING, THING + 0.3 * COMPANION])
    model = fitted(space, first(150), concepts=["thing", "rival"])
    saved = ConceptModel.from_arrays(model.detached(0).to_arrays())
    unjudged = np.arange(150, PHOTOS)
    new = saved.score_new(NewPhotos([space.features[unjudged]], [space.regions()[unjudged]]))
    np.testing.assert_allclose(new, model[0].best[unjudged], atol=2e-3)


def test_looking_into_the_likeliest_photos_alone_keeps_their_scores(monkeypatch):
    space = space_of(names=[THING])
    exact = fitted(space, first(100))[0].best
    monkeypatch.setattr(from_regions, "FEWEST_LOOKED_INTO", 150)
    rough = fitted(space, first(100))[0].best
    top = np.argsort(-exact)[:50]
    np.testing.assert_allclose(rough[top], exact[top], atol=1e-4)
    assert not np.allclose(rough, exact, atol=0.01)
    assert average_precision(SHOWN, rough) > average_precision(SHOWN, exact) - 0.02


def test_a_concept_of_boxes_alone_is_looked_for_in_every_photo(monkeypatch):
    finds = np.flatnonzero(SHOWN)[:6]
    picked = np.isin(np.arange(PHOTOS), finds)
    evidence = {
        "labels": np.where(picked, 1, NOT_JUDGED),
        "handpicked": picked,
        "boxes": boxed(finds),
    }
    exact = fitted(space_of(), **evidence)[0].best
    monkeypatch.setattr(from_regions, "FEWEST_LOOKED_INTO", 40)
    np.testing.assert_array_equal(fitted(space_of(), **evidence)[0].best, exact)


def test_the_regions_are_read_only_for_a_new_name_even_after_a_restart(tmp_path, monkeypatch):
    passes, match = [], model_module.match_regions
    monkeypatch.setattr(
        model_module,
        "match_regions",
        lambda regions, names: passes.append(len(names)) or match(regions, names),
    )
    names, concepts = [THING, COMPANION, THING + COMPANION], ["a", "b", "c"]
    for count in (2, 2, 3):
        model = fitted(
            space_of(names=names[:count]), cache=Cache(tmp_path), concepts=concepts[:count]
        )
        model.fit()
    assert passes == [2, 1]
    fresh = fitted(space_of(names=names), concepts=concepts)
    np.testing.assert_array_equal(model[0].best, fresh[0].best)


def test_a_yes_for_a_clip_is_about_its_best_keyframe_alone():
    clips, length = 150, 8
    rng, photos = np.random.default_rng(0), np.repeat(np.arange(clips), length)
    shown = np.arange(clips) % 3 == 0
    is_there = shown[photos] & (np.arange(len(photos)) % length == photos % length)
    features = examples(rng, is_there)
    frames = Frames(clips, photos, KEYS[photos], np.tile(np.arange(length) * 1.0, clips))
    evidence = replace(Evidence.blank(KEYS[:clips]), labels=shown.astype(np.int8))

    def by_frame(frames):
        space = FeatureSpace.of_views("space", [SpaceView(features)], frames.keys)
        return Model(LEARNERS["tuned"], [space], frames, ["thing"], lambda _: evidence)[0].by_frame[
            "best"
        ]

    # Without times, the frames of a photo are not known to be a clip, and each takes its label.
    spread = by_frame(replace(frames, times=np.full(len(photos), np.nan)))
    assert (
        average_precision(is_there, by_frame(frames)) > average_precision(is_there, spread) + 0.03
    )
