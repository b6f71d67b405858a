"""The panel's simulated people, who know the product only by its HTTP routes, and its baseline."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge

from benchmarks.annotator import browse
from benchmarks.fields import SECONDS_A_CONCEPT
from search_or_label.labels.timing import Timings

WRONG_FINDS, MISSES = 10, 4


def label_concept(client, concept, seconds):
    """Answer pages about one concept for so long, and at least one."""
    rng, spent = np.random.default_rng(0), 0
    while spent < seconds and (task := client.task(concept=concept))["mode"] != "done":
        spent += browse(client, task, 0, rng)


def click_errors(client, concept, truth, *, in_order, sends_seen, most=WRONG_FINDS + MISSES):
    """Put some wrong finds and then some misses right. Return the photos that were clicked.

    `in_order` takes the first that the page shows, and otherwise any. With `sends_seen`, each click
    is a request with the photos before it, as the page sends it.
    """
    shown = client.read("tags", concept=concept, view="all")
    ranking = pd.Series([source is not None for source in shown["sources"]], shown["images"])
    clicked, rng = [], np.random.default_rng(0)
    for is_tagged, field, count in ((True, "absent", WRONG_FINDS), (False, "present", MISSES)):
        side = ranking.index[ranking == is_tagged]
        errors = side[truth[side] != is_tagged]
        errors = list(errors if in_order else rng.permutation(errors))
        errors = errors[: min(count, most - len(clicked))]
        say = partial(client.write, "labels", annotator="ann", concept=concept)
        if sends_seen:
            for image in errors:
                passed = side[: side.get_loc(image)].tolist()
                say(**{field: [image]}, seen=passed, seen_tagged=passed * is_tagged)
        else:
            say(**{field: errors})
        clicked += errors
    return clicked


def plain_tags(vectors, judged, present):
    """The plain baseline: a kernel ridge regression on the centred vectors, cut at 0.45."""
    centred = np.asarray(vectors) - np.asarray(vectors).mean(axis=0)
    mean_squared_distance = 2 * np.square(centred).sum(axis=1).mean()
    ridge = KernelRidge(alpha=0.05, kernel="rbf", gamma=1.5 / mean_squared_distance)
    tagged = ridge.fit(centred[judged], present * 1.0).predict(centred) >= 0.45
    tagged[judged] = present
    return tagged


def plain_after_random_photos(vectors, truth, flipped=0):
    """Its tags, when each concept's time goes to random photos."""
    rng, timings, tags = np.random.default_rng(0), Timings(), {}
    for concept, shown in truth.items():
        order = rng.permutation(len(shown))
        said = shown.to_numpy()[order] ^ (rng.random(len(order)) < flipped)
        count = np.sum(np.cumsum(np.where(said, timings.t_p, timings.t_n)) <= SECONDS_A_CONCEPT)
        tags[concept] = plain_tags(vectors, order[:count], said[:count])
    return pd.DataFrame(tags, truth.index)
