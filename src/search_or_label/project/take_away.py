"""A study's models, ready to score and tag photos from outside it."""

import json
from collections.abc import Sequence
from dataclasses import replace

from search_or_label.arrays import Floats, array_digest
from search_or_label.errors import StudyError
from search_or_label.features.describing import require_describable
from search_or_label.features.weights import model_source
from search_or_label.layout import Layout
from search_or_label.models.fitted import FittedModel
from search_or_label.models.model_file import Models
from search_or_label.models.parts import SHARED
from search_or_label.project.fitted import read_fitted
from search_or_label.project.results import RUN_FIRST
from search_or_label.project.tagging import Tagging, tag_collection
from search_or_label.settings.concepts import Concept
from search_or_label.settings.study import ExportSettings
from search_or_label.study.inputs import Inputs


def models_to_take_away(inputs: Inputs, settings: ExportSettings) -> tuple[Models, Tagging]:
    """Return the models with their thresholds for new photos, and how those came about."""
    models = read_study_models(inputs.layout, inputs.concepts)
    # An audit says nothing of other photos, so for those a precision is an estimate.
    settings = settings.model_copy(update={"confidence": None})
    tagging = tag_collection(inputs, settings, for_new_photos=True)
    thresholds = tagging.thresholds.dropna(subset="threshold")
    by_name = dict(zip(thresholds["concept"], thresholds["threshold"], strict=True))
    relations = inputs.relations
    if settings.precision or settings.thresholds:
        # As in the collection, a stricter aim may leave a `one_of` set without a tag.
        relations = replace(relations, one_of=())
    return replace(models, thresholds=by_name, relations=relations), tagging


def read_study_models(layout: Layout, concepts: Sequence[Concept]) -> Models:
    """Arrays that concepts have in common become one, so that their kernel is computed once."""
    models, shared, spaces = {}, dict[str, Floats](), set()
    for concept in concepts:
        arrays = read_fitted(layout, concept)
        spaces.add(arrays["feature_spaces"][0])
        for name in [name for name in arrays if name.endswith(f":{SHARED}.centres")]:
            arrays[name] = shared.setdefault(array_digest(arrays[name]), arrays[name])
        models[concept.name] = FittedModel.from_arrays(arrays)
    if len(spaces) > 1:
        raise StudyError(f"The last run did not finish. {RUN_FIRST}")
    described = json.loads(spaces.pop())
    for space in described:
        if "model" in space:
            space["model"] = model_source(space, layout.root)
        require_describable(space)
    return Models(described, models)
