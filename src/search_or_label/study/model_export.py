"""A study's model, ready to score and tag photos from outside it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from search_or_label.errors import RUN_FIRST, StudyError
from search_or_label.features.describing import describe_space, require_describable
from search_or_label.models.concept_model import ConceptModel, rescaled
from search_or_label.models.model_file import SavedModel
from search_or_label.quality.tags import Tags
from search_or_label.quality.thresholds import NOT_FOUND, OWN_AIM, Cut, cut_scores
from search_or_label.quality.weighing import Belief
from search_or_label.settings.study import ExportSettings
from search_or_label.study.results import has_outdated_features
from search_or_label.study.snapshot import Snapshot
from search_or_label.study.tag_tables import tabulate_thresholds


def detach_model(snapshot: Snapshot) -> SavedModel:
    """The model without thresholds."""
    collection, model = snapshot.collection, snapshot.model
    spaces = [
        describe_space(collection.layout, name, collection.tilings.get(name))
        for name in collection.space_names
    ]
    for space in spaces:
        require_describable(space)
        if has_outdated_features(collection.layout, space["name"]):
            raise StudyError(
                f"The space '{space['name']}' has changed since its features were made. {RUN_FIRST}"
            )
    model.fit(snapshot.tags.awake)
    untrained = ConceptModel([{} for _ in spaces], {}, {}, {})
    columns = {
        concept.name: untrained if number in snapshot.tags.dormant else model.detached(number)
        for number, concept in enumerate(snapshot.concepts)
    }
    return SavedModel(spaces, columns)


def model_for_new_photos(
    snapshot: Snapshot, settings: ExportSettings
) -> tuple[SavedModel, Tags, pd.DataFrame]:
    """Return the model with thresholds for new photos, the tags behind those, and their table."""
    model = detach_model(snapshot)
    # An audit says nothing of other photos, so for those a precision is an estimate.
    tags = snapshot.tags.with_settings(
        settings.model_copy(update={"confidence": None, "recall": None})
    )
    table = tabulate_thresholds(tags, [_cut_untagged(tags, n) for n in range(len(tags))])
    thresholds = table.dropna(subset="threshold").set_index("concept")["threshold"]
    relations = snapshot.collection.relations
    if settings.precision or settings.thresholds:
        # As in the collection, a stricter aim may leave a `one_of` set without a tag.
        relations = replace(relations, one_of=())
    by_name = dict(zip(thresholds.index, thresholds, strict=True))
    return replace(model, thresholds=by_name, relations=relations), tags, table


def _cut_untagged(tags: Tags, number: int) -> Cut:
    """A concept's cut for photos that have no rough tags and no machine's answers."""
    if number in tags.dormant:
        return Cut(np.inf, NOT_FOUND)
    concept, column, precision = tags[number], tags.model[number], tags.settings.precision
    if (untagged := column.untagged_scores()) is None:
        return concept.cut
    labels, expected = concept.labels, tags.expectation(number)
    # A logistic curve fits the scores as they were before they were bent to another scale.
    belief = Belief.of(labels.answers, untagged, tags.rates, labels.unsampled, expected)
    # Both kinds of score pass the same share of photos, but not with the same precision.
    same = (
        None if precision and concept.cut.aim not in (OWN_AIM, NOT_FOUND) else concept.cut.threshold
    )
    scores = rescaled(untagged, column.for_new_photos.untagged_scale)
    return replace(
        cut_scores(scores, concept.overruling, belief, precision, same), aim=concept.cut.aim
    )
