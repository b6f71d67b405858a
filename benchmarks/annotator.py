"""A simulated annotator who knows the labelling server only by its HTTP routes."""

import numpy as np

from search_or_label.labels.timing import Timings, browsing_seconds
from tests.workbench.studies import served


def forget_labels(folder):
    """Leave only the study's features, which are slow to make."""
    for path in [folder / "study.yaml", *folder.glob("labels.sqlite*")]:
        path.unlink(missing_ok=True)


def browse_until_done(folder, truth, flipped=0, *arguments):
    """Answer from a (photos, concepts) table at the paper's speed. Return the seconds spent.

    Each answer is wrong with the chance `flipped`.
    """
    cells, spent, rng = truth.stack(), 0.0, np.random.default_rng(0)
    with served(folder, set(cells.index[cells]), *arguments) as (_, client):
        while (task := client.task())["mode"] != "done":
            slips = {image for image in task["images"] if rng.random() < flipped}
            marked = sorted(set(client.true_answer(task)) ^ slips)
            seconds = browsing_seconds(len(task["images"]), len(marked), Timings())
            client.answer(task, marked, seconds=seconds)
            spent += seconds
    return spent
