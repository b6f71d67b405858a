"""A simulated annotator who knows the labelling server only by its HTTP routes."""

import numpy as np

from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.library.boxes import areas, common_areas
from tests.workbench.studies import served


def forget_labels(folder):
    """Leave only the study's features, which are slow to make."""
    for path in [folder / "study.yaml", *folder.glob("labels.sqlite*")]:
        path.unlink(missing_ok=True)


def is_shown(client, concept, image, crops):
    """Whether half of any one of the things lies in the photo's crop, if it has one."""
    if image not in (crops or ()):
        return True
    things = client.boxes[image, concept]
    crop = np.array([crops[image][side] for side in "xywh"])
    return bool((common_areas(things, crop) >= areas(things) / 2).any())


def browse(client, task, flipped, rng):
    """Answer one page at the paper's speed, each photo wrongly with the chance `flipped`.

    Where the page shows a crop, the answer is about that. Returns the seconds that it took.
    """
    slips, crops = {image for image in task["images"] if rng.random() < flipped}, task.get("crops")
    seen = [
        image
        for image in client.true_answer(task)
        if is_shown(client, task["concept"], image, crops)
    ]
    marked = sorted(set(seen) ^ slips)
    seconds = browsing_seconds(len(task["images"]), len(marked), Timings())
    client.answer(task, marked, seconds=seconds, **({"boxes": crops} if crops else {}))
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
