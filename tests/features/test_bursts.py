import numpy as np
import pandas as pd
import pytest

from search_or_label.features.bursts import LONGEST_BURST, first_of_burst, show_the_same
from search_or_label.features.duplicates import Sketches
from search_or_label.features.working_copies import sketch
from tests.shots import scene


def bursts(pictures, seconds, cameras=None):
    shapes, colours = zip(*map(sketch, pictures), strict=True)
    sketches = Sketches(np.array(shapes, np.uint64), np.reshape(colours, (len(pictures), -1)))
    cameras = pd.Categorical(list(cameras or "a" * len(pictures)))
    shots = pd.DataFrame({"taken": seconds, "camera": cameras, "is_timed": ~np.isnan(seconds)})
    return first_of_burst(
        shots, sketches, lambda first, second: show_the_same(pictures[first], pictures[second])
    ).tolist()


def with_an_animal(picture, lighter_by=40):
    picture = picture.copy()
    picture[100:108, 60:70] += lighter_by
    return picture


@pytest.mark.parametrize("seed", range(5))
def test_a_shaking_hand_and_the_exposure_are_allowed_for_but_no_animal(seed):
    first, moved = scene(seed), (scene(seed, left=5) * 0.85).astype(np.uint8)
    assert show_the_same(first, moved)
    assert not show_the_same(first, with_an_animal(first))
    assert not show_the_same(first, with_an_animal(moved))
    assert not show_the_same(first // 8, with_an_animal(first // 8, lighter_by=8))
    assert not show_the_same(first, first[..., ::-1].copy())
    assert not show_the_same(first, np.rot90(first).copy())


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 256, 3), (144, 192, 3)])
def test_blank_and_tiny_pictures_can_be_compared(shape):
    black, white = np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8)
    assert show_the_same(white, white)
    assert not show_the_same(black, white)


def test_a_burst_has_one_camera_and_a_time():
    same = [scene(0, left) for left in range(5)]
    assert bursts(same, [1, 0, np.nan, 2, 60], "aaaba") == [1, 1, 2, 3, 4]


def test_a_burst_goes_on_after_something_has_passed():
    pictures = [scene(0), with_an_animal(scene(0)), scene(0, 1), with_an_animal(scene(0))]
    assert bursts(pictures, [0, 1, 2, 3]) == [0, 1, 0, 1]


def test_no_burst_drifts_along_a_walk_or_lasts_through_a_time_lapse():
    steps = np.arange(40)
    behind = steps - bursts([scene(0, 4 * step) for step in steps], steps / 4)
    assert 0 < behind.max() <= 2
    behind = steps - bursts([scene(0)] * len(steps), 5.0 * steps)
    assert 5 * behind.max() == LONGEST_BURST
