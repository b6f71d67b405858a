"""Made-up features, in which a concept shifts every dimension."""

import numpy as np

from search_or_label.models.evidence import WebImages
from search_or_label.sampling import keys_of


def examples(rng, present):
    return (rng.normal(size=(len(present), 6)) + 1.5 * present[:, None]).astype(np.float32)


def web_images(rng, name, present):
    return WebImages(
        examples(rng, np.full(40, present)), keys_of((f"{name}{i}" for i in range(40)), 0)
    )
