"""Pages for machines, which answer beside people and take none of their tasks or their budget."""

import numpy as np

from search_or_label.arrays import Bools
from search_or_label.asking.tasks import BrowseTask
from search_or_label.labels.settling import ConceptLabels
from search_or_label.labels.stacks import one_per_stack
from search_or_label.study.snapshot import Snapshot


def page_for_machine(snapshot: Snapshot, machine: str) -> BrowseTask | None:
    """Each machine goes through every concept and stack, the likeliest photos first."""
    unanswered = [
        _unanswered(labels, machine) & snapshot.library.described for labels in snapshot.labels
    ]
    concept = int(np.argmax([photos.sum() for photos in unanswered]))
    photos = np.flatnonzero(one_per_stack(snapshot.library.finder.stacks, unanswered[concept]))
    photos = photos[np.argsort(-snapshot.model[concept].best[photos], kind="stable")]
    page = tuple(photos[: snapshot.config.labelling.page_size].tolist())
    return BrowseTask(concept, page) if page else None


def _unanswered(labels: ConceptLabels, machine: str) -> Bools:
    for name, said in labels.machines.items():
        if name.casefold() == machine.casefold():
            return np.isnan(said)
    return np.ones_like(labels.answered)
