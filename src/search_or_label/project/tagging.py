"""From a finished run's scores and today's labels to the final tags."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Floats
from search_or_label.errors import StudyError
from search_or_label.labels.settling import HumanLabels, Settled
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.matching import PhotoMatcher
from search_or_label.models.fitted import rescaled
from search_or_label.project.assessment import Assessment
from search_or_label.project.audits import why_unproved
from search_or_label.project.fitted import Arrays
from search_or_label.project.scored import Today, current_hashes, judged_photos
from search_or_label.quality.calibration import is_calibrated
from search_or_label.quality.decisions import Decision
from search_or_label.quality.review import error_advice
from search_or_label.quality.thresholds import OWN_AIM, Cut, cut_scores
from search_or_label.quality.weighing import Belief
from search_or_label.sampling import FEWEST_EXAMPLES
from search_or_label.settings.concepts import Concept
from search_or_label.settings.study import ExportSettings
from search_or_label.study.inputs import Inputs

_ESTIMATES = ["precision", "recall", "model_precision", "model_recall"]
_COLUMNS = [
    "concept",
    "threshold",
    "aim",
    "calibrated",
    "by_person",
    "by_model",
    *_ESTIMATES,
    "basis",
]


@dataclass(frozen=True)
class Tagging:
    """The final tags, and how they came about."""

    images: list[str]
    """Every photo that was considered, with or without tags."""
    unscored: list[str]
    """Those that the last run did not see, though it scored the others."""
    tags: pd.DataFrame
    """`image, concept, score, source`: a row for each tag. The source is `person` or `model`.

    If there are clips, `time` has the second of the best keyframe.
    """
    thresholds: pd.DataFrame
    """A row for each concept, with its threshold and the estimated precision and recall."""
    warnings: list[str]
    assessment: Assessment


def tag_collection(
    inputs: Inputs, settings: ExportSettings, *, for_new_photos: bool = False
) -> Tagging:
    """A photo that the run did not see has no score, and only the tags that a person gave.

    `for_new_photos` leaves the photos' rough tags out of their scores, as new photos have none.
    """
    today = Today(inputs)
    scored, concepts = today.scored, inputs.concepts
    assessment = Assessment(scored, settings)
    if settings.promise and not assessment.delivery:
        raise StudyError(why_unproved(scored, assessment.audits, settings.promise))
    decisions = assessment.decisions
    cuts = [decision.cut for decision in decisions]
    if for_new_photos:
        cuts = [_cut_untagged(assessment, n, fitted) for n, fitted in enumerate(today.fitted)]

    tags = list(
        map(partial(_tags, scored.images), concepts, scored.scores, scored.settled, decisions)
    )
    table = pd.DataFrame(map(_describe, concepts, scored.settled, decisions, cuts, tags))
    quality = assessment.table
    table[["precision", "recall", "basis"]] = quality[["precision", "recall", "basis"]]
    table["calibrated"] = [is_calibrated(belief.sampled) for belief in assessment.beliefs]
    # The labelling page picks photos by their scores, which the curve allows for.
    table["tags_most"] &= ~np.array([HumanLabels(votes=v).has_chosen_photos for v in scored.votes])
    for own, fitted, decision in zip(tags, today.fitted, decisions, strict=True):
        if "times" in fitted:
            own["time"] = fitted["times"][decision.tagged].round(3)
    final = pd.concat(tags).sort_values(["image", "concept"], ignore_index=True)
    unscored = scored.images.delete(scored.seen.tolist()).tolist() if len(scored.seen) else []
    warnings = [*inputs.label_notices(), *today.notices, *_tag_notices(inputs)]
    warnings += _warnings(table, len(unscored))
    warnings += error_advice(scored.settled, assessment.beliefs, inputs.config.answers)
    warnings += today.outdated() + assessment.notices
    return Tagging(scored.images.tolist(), unscored, final, table[_COLUMNS], warnings, assessment)


def _cut_untagged(assessment: Assessment, concept: int, fitted: Arrays) -> Cut:
    cut, precision = assessment.cuts[concept], assessment.settings.precision
    if (untagged := fitted.get("untagged")) is None:
        return cut
    settled = assessment.scored.settled[concept]
    frequency = assessment.scored.concepts[concept].expected_frequency
    # A logistic curve fits the scores as they were before they were bent to another scale.
    belief = Belief.of(settled.answers, untagged, assessment.rates, settled.unsampled, frequency)
    # Both kinds of score pass the same share of photos, but not with the same precision.
    same = None if precision and cut.aim != OWN_AIM else cut.threshold
    scores = rescaled(untagged, fitted["untagged_scale"])
    found = cut_scores(scores, assessment.labels[concept], belief, precision, same)
    return replace(found, aim=cut.aim)


def tabulate_labels(inputs: Inputs) -> tuple[pd.DataFrame, list[str]]:
    """Return `image`, `concept` and `present` (1 or 0) for all that is judged, and warnings.

    This is what people keep, so a photo that cannot be found stays in it under its last name.
    """
    hashes, pictures = current_hashes(inputs), dict[str, tuple[str, str]]()
    by_name = PhotoFinder(hashes)
    for image, pixels in chain(judged_photos(inputs), inputs.hashes.at_last_run.items()):
        if not by_name.find(image, ""):
            pictures[pixels or image] = image, pixels
    here = set(hashes.values())
    missing = dict(photo for picture, photo in pictures.items() if picture not in here)
    hashes |= missing
    listed = (
        inputs.read_listed(PhotoMatcher(hashes, inputs.library.folder))
        if missing
        else inputs.listed
    )
    finder, images = PhotoFinder(hashes, hashes.values()), np.array(list(hashes), dtype=object)
    parts, nameless, (settled, contradictions) = [], 0, inputs.settle(finder, listed)
    for concept, own in zip(inputs.concepts, settled, strict=True):
        columns = {"image": images, "concept": concept.name, "present": own.labels}
        parts.append(pd.DataFrame(columns)[own.labels != NOT_JUDGED])
        nameless += finder.count_strays(inputs.human_labels(concept.key, listed).votes)[0]
    table = pd.concat(parts).sort_values(["image", "concept"], ignore_index=True)
    warnings = inputs.label_notices(listed) + contradictions
    if len(kept := table["image"][table["image"].isin(missing)].unique()):
        warnings.append(
            f"{len(kept):,} labelled photos are out of reach or gone, such as '{kept[0]}'. "
            "Their labels are written under the names that they last had."
        )
    if nameless:
        warnings.append(
            f"{nameless:,} labels are left out: their photos are gone, and others have taken the "
            f"names. They stay in {inputs.layout.label_store}."
        )
    return table, warnings


def _tags(
    images: "pd.Index[str]", concept: Concept, best: Floats, settled: Settled, decision: Decision
) -> pd.DataFrame:
    tagged = decision.tagged
    source = np.where(decision.by_person(settled)[tagged], "person", "model")
    columns = {"image": images[tagged], "concept": concept.name, "score": best[tagged]}
    return pd.DataFrame({**columns, "source": source}).astype({"image": "str", "source": "str"})


def _describe(
    concept: Concept, settled: Settled, decision: Decision, cut: Cut, tags: pd.DataFrame
) -> dict[str, object]:
    counts = {f"by_{source}": (tags["source"] == source).sum() for source in ("person", "model")}
    present, absent, unjudged = (
        (decision.labels == s).sum() for s in (PRESENT, ABSENT, NOT_JUDGED)
    )
    doubts = {
        "handpicked": (settled.unsampled & ~settled.implied).any() and unjudged > 0,
        "tags_most": present > absent and counts["by_model"] > max(unjudged / 2, present),
    }
    return {"concept": concept.name, **vars(cut), **counts, **doubts}


def _tag_notices(inputs: Inputs) -> list[str]:
    """`outdated_notices` tells of rough tags that cannot be read."""
    with suppress(StudyError):
        return inputs.rough_tags[1]
    return []


def _warnings(table: pd.DataFrame, unseen: int) -> list[str]:
    has_model = table["threshold"].notna()
    chosen = has_model & (table["aim"] != OWN_AIM)
    guessed = chosen & (table["basis"] == "guess")
    groups = {
        "No label has calibrated these thresholds, so they and their figures are guesses "
        f"(`search-or-label label` until each has {FEWEST_EXAMPLES} present and absent)": guessed,
        "A list of positives only is tagged, but cannot set a threshold (set `labels_complete` "
        "if every photo was looked at)": guessed & table["handpicked"],
        "The model tags most photos, because most labels say present. If they were picked for "
        "that, judge some photos with `search-or-label label`": chosen & table["tags_most"],
        "The model cannot meet the aim, and tags nothing": np.isinf(table["threshold"]),
        "There is no model, so only people's tags": ~has_model,
    }
    warnings = [
        f"{text}: {', '.join(table['concept'][rows])}."
        for text, rows in groups.items()
        if rows.any()
    ]
    if unseen:
        warnings.append(
            f"{unseen:,} photos have no score: they are unreadable, or have been added or changed "
            "since the last `search-or-label run`."
        )
    return warnings
