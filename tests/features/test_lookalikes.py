"""Copies as the web makes them are found, and different pictures are not taken for copies."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from search_or_label.features.duplicates import COPY_OF_A_PHOTO, NEAR_DUPLICATE, Sketches, screen
from search_or_label.features.working_copies import sketch
from tests.web.stand_in import encoded, picture


def signed(image):
    image = image.copy()
    ImageDraw.Draw(image).text((5, image.height - 14), "(c) someone", fill="white")
    return image


EDITS = {
    "halved": lambda image: image.reduce(2),
    "trimmed": lambda image: ImageOps.crop(image, min(image.size) // 60),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.05),
    "signed": signed,
}


def sketches(images):
    saved = (Image.open(io.BytesIO(encoded(image, "JPEG", quality=70))) for image in images)
    shapes, colours = zip(*(sketch(np.asarray(image)) for image in saved), strict=True)
    return Sketches(np.array(shapes, np.uint64), np.reshape(colours, (len(shapes), -1)))


@pytest.mark.parametrize("edit", EDITS)
def test_copies_are_dropped_and_the_best_ranked_is_kept(edit):
    mine, first, other = (Image.open(io.BytesIO(picture(n, (256, 192)))) for n in range(3))
    web = sketches([first, EDITS[edit](mine), EDITS[edit](first), other])
    assert screen(web, sketches([mine])) == ["kept", COPY_OF_A_PHOTO, NEAR_DUPLICATE, "kept"]


def test_real_photos_are_told_from_their_edited_copies(study_data):
    paths = sorted((study_data / "coco/photos").glob("*.jpg"))[:200]
    images = [Image.open(path).convert("RGB") for path in paths]
    mine, others = images[:100], images[100:]
    photos = sketches(mine)
    assert set(screen(sketches(others), photos)) == {"kept"}
    for edit in EDITS.values():
        assert screen(sketches(map(edit, mine)), photos).count(COPY_OF_A_PHOTO) >= 95
