"""A simulated annotator who knows the labelling server only by its HTTP routes."""

import numpy as np

from search_or_label.labels.timing import Timings, browsing_seconds
from tests.workbench.studies import served


def forget_labels(folder):
    """Leave only the study's features, which are slow to make."""
    for path in [folder / "study.yaml", *folder.glob("labels.sqlite*")]:
        path.unlink(missing_ok=True)


def browse(client, task, flipped, rng):
    """Answer one page at the paper's speed, each photo wrongly with the chance `flipped`.

    Returns the seconds that it took.
    """
    slips = {image for image in task["images"] if rng.random() < flipped}
    marked = sorted(set(client.true_answer(task)) ^ slips)
    seconds = browsing_seconds(len(task["images"]), len(marked), Timings())
    client.answer(task, marked, seconds=seconds)
    return seconds


def answer_pages(client, flipped=0, seed=0):
    """Answer all that the server asks. Return the seconds spent."""
    spent, rng = 0.0, np.random.default_rng(seed)
    while (task := client.task())["mode"] != "done":
        spent += browse(client, task, flipped, rng)
    return spent


def browse_until_done(folder, truth, flipped=0, *arguments):
    """The same from a (photos, concepts) table, with the real command as the server."""
    cells = truth.stack()
    with served(folder, set(cells.index[cells]), *arguments) as (_, client):
        return answer_pages(client, flipped)
