"""A simulated annotator who knows the labelling server only by its HTTP routes."""

from search_or_label.effort.timing import Timings, browsing_seconds
from tests.workbench.studies import served


def forget_labels(folder):
    """Leave only the study's features, which are slow to make."""
    for path in [folder / "study.yaml", *folder.glob("labels.sqlite*")]:
        path.unlink(missing_ok=True)


def browse_until_done(folder, truth):
    """Answer from a (photos, concepts) table at the paper's speed. Return the seconds spent."""
    cells, spent = truth.stack(), 0.0
    with served(folder, set(cells.index[cells])) as (_, client):
        while (task := client.task())["mode"] != "done":
            hits = len(client.true_answer(task))
            seconds = browsing_seconds(len(task["images"]), hits, Timings())
            client.answer(task, seconds=seconds)
            spent += seconds
    return spent
