import numpy as np

from search_or_label.features.decoding import from_jpeg, shrink, to_jpeg
from search_or_label.features.duplicates import Sketches, first_of_group
from search_or_label.features.working_copies import sketch
from tests.features.pictures import flat, textured


def groups(pictures):
    shapes, colours = zip(*map(sketch, pictures), strict=True)
    sketches = Sketches(np.array(shapes, dtype=np.uint64), np.reshape(colours, (len(pictures), -1)))
    return first_of_group(sketches).tolist()


def test_a_resized_or_recompressed_copy_joins_its_original():
    first, second = textured(0), textured(1)
    copies = [shrink(second, 128), from_jpeg(to_jpeg(first, quality=50)), first]
    assert groups([first, second, *copies]) == [0, 1, 1, 0, 0]


def test_distinct_pictures_stay_apart():
    assert groups([textured(seed, 48, 64) for seed in range(200)]) == list(range(200))


def test_the_same_shapes_in_other_colours_are_no_duplicate():
    assert groups([flat((200, 0, 0)), flat((0, 0, 200)), flat((200, 0, 0))]) == [0, 1, 0]
