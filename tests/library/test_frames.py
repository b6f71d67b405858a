"""A photo scores as its best frame does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.library.frames import NO_FRAME, NO_PHOTO, Frames
from search_or_label.library.library import Library

PHOTOS = 4


@pytest.fixture
def library():
    """A clip with three keyframes, a still, and another clip."""
    return Library.from_catalogue(
        {
            "images": np.array(["clip.mp4", "plain.jpg", "short.mp4"], dtype=object),
            "hashes": np.array(["clip", "plain", "short"], dtype=object),
            "keys": np.array([10, 11, 12], dtype=np.uint64),
            "shard_names": np.array(["00000"], dtype=object),
            "shards": np.zeros(3, int),
            "rows": np.arange(3),
            "further_owners": np.array([0, 0, 2, 2]),
            "further_rows": np.arange(3, 7),
            "times": np.array([1.5, np.nan, 1, 0.5, 2.5, 0, 2]),
        }
    )


@given(st.lists(st.tuples(st.integers(NO_PHOTO, PHOTOS - 1), st.integers(-3, 3)), max_size=12))
def test_each_photo_gets_its_first_frame_its_best_one_and_that_score(rows):
    photos = np.array([photo for photo, _ in rows], dtype=int)
    scores, count = np.array([score for _, score in rows], dtype=np.float32), len(rows)
    keys, times = np.zeros(count, np.uint64), np.full(count, np.nan)
    frames = Frames(PHOTOS, photos, keys, times)
    of_each = [np.flatnonzero(photos == photo).tolist() for photo in range(PHOTOS)]
    assert frames.first.tolist() == [min(some, default=NO_FRAME) for some in of_each]
    assert frames.described.tolist() == list(map(bool, of_each))
    best = [max(some, key=scores.__getitem__, default=NO_FRAME) for some in of_each]
    assert frames.best(scores).tolist() == best
    highest = [max(scores[some], default=np.nan) for some in of_each]
    np.testing.assert_array_equal(frames.highest(scores), highest)
    spread = [0 if photo == NO_PHOTO else 10 + photo for photo in photos]
    assert frames.spread(10 + np.arange(PHOTOS), otherwise=0).tolist() == spread


def test_whole_photos_share_their_arrays_with_their_frames():
    frames, scores = Frames.of_whole_photos(np.arange(3, dtype=np.uint64)), np.array([2.0, 0, 1])
    assert frames.highest(scores) is frames.spread(scores, np.nan) is scores
    assert frames.best(scores).tolist() == [0, 1, 2]
    assert not frames.has_clips


def test_a_photos_frames_share_its_key_and_so_its_fold(library):
    assert library.frames.keys.tolist() == [10, 11, 12, 10, 10, 12, 12]


def test_a_time_names_the_nearest_keyframe_and_the_whole_of_a_still(library):
    assert library.frames.of(0).tolist() == [3, 0, 4]
    assert [library.frames.near(0, time) for time in (0, 1.4, 99, np.nan)] == [3, 0, 4, 0]
    assert [library.frames.near(1, time) for time in (0, np.nan)] == [1, 1]


def test_frames_follow_a_rename_and_leave_with_a_deleted_or_edited_photo(library):
    today = library.with_photos({"a.mp4": "short", "new.jpg": "new", "plain.jpg": "edited"}, seed=0)
    assert today.described.tolist() == [True, False, False]
    assert today.keys[0] == 12
    scores = np.array([9.0, 9, 1, 9, 9, 3, 2])
    np.testing.assert_array_equal(today.frames.highest(scores), [3, np.nan, np.nan])
    assert today.frames.best(scores).tolist() == [5, NO_FRAME, NO_FRAME]
    assert today.digest != library.digest
