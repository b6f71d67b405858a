"""From a finished run's scores and today's labels to the final tags."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Floats, Keys
from search_or_label.errors import StudyError
from search_or_label.models.fitted import rescaled
from search_or_label.models.sampling import FEWEST_EXAMPLES, keys_of
from search_or_label.project.currency import outdated_notices
from search_or_label.project.fitted import Arrays, read_fitted, short_hashes
from search_or_label.project.inputs import Inputs
from search_or_label.project.paths import Project
from search_or_label.project.results import read_best
from search_or_label.quality.annotators import estimate_rates
from search_or_label.quality.decisions import Decision, decide, weighed_labels
from search_or_label.quality.review import error_advice
from search_or_label.quality.thresholds import OWN_AIM, cut_scores
from search_or_label.quality.weighing import Belief, weigh
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.config.base import nearest
from search_or_label.study.config.study import ExportSettings
from search_or_label.study.finder import PhotoFinder
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.votes import Settled

_ESTIMATES = ["precision", "recall", "model_precision", "model_recall"]
_COLUMNS = ["concept", "threshold", "aim", "calibrated", "by_person", "by_model", *_ESTIMATES]


@dataclass(frozen=True)
class Tagging:
    """The final tags, and how they came about."""

    images: list[str]
    """Every photo that was considered, with or without tags."""
    unscored: list[str]
    """Those that the last run did not see, though it scored the others."""
    tags: pd.DataFrame
    """`image, concept, score, source`: a row for each tag. The source is `person` or `model`."""
    thresholds: pd.DataFrame
    """A row for each concept, with its threshold and the estimated precision and recall."""
    warnings: list[str]


def tag_collection(
    inputs: Inputs, settings: ExportSettings, *, for_new_photos: bool = False
) -> Tagging:
    """A photo that the run did not see has no score, and only the tags that a person gave.

    `for_new_photos` leaves the photos' rough tags out of their scores, as new photos have none.
    """
    concepts, relations, precision = inputs.concepts, inputs.relations, settings.precision
    fixed, hashes = _by_key(settings.thresholds, concepts), _current_hashes(inputs)
    finder, pixels = PhotoFinder(hashes, hashes.values()), short_hashes(hashes.values())
    images = pd.Index(list(hashes))
    fitted = [_scores_now(inputs.project, concept, images, pixels) for concept in concepts]
    scores = [own["best"] for own in fitted]
    settled, contradictions = inputs.settle(finder)
    pairs = [(own.answers, best) for own, best in zip(settled, scores, strict=True)]
    rates = estimate_rates(pairs, keys_of(hashes, inputs.config.seed))
    beliefs = weigh(settled, scores, relations, rates)
    labels = [own.labels for own in settled]
    if inputs.config.answers == "weigh":
        labels = weighed_labels(settled, beliefs, relations, precision)
    cuts = [
        cut_scores(scores[n], labels[n], beliefs[n], precision, fixed.get(concept.key))
        for n, concept in enumerate(concepts)
    ]
    for n, own in enumerate(fitted if for_new_photos else ()):
        if (untagged := own.get("untagged")) is None:
            continue
        scores[n] = rescaled(untagged, own["untagged_scale"])
        # A logistic curve fits the scores as they were before they were bent to another scale.
        beliefs[n] = Belief.of(settled[n].answers, untagged, rates, settled[n].unsampled)
        # Both kinds of score pass the same share of photos, but not with the same precision.
        same = None if precision and cuts[n].aim != OWN_AIM else cuts[n].threshold
        cuts[n] = replace(
            cut_scores(scores[n], labels[n], beliefs[n], precision, same), aim=cuts[n].aim
        )
    decisions = decide(scores, labels, beliefs, cuts, relations, fill=not (precision or fixed))

    tags = list(map(partial(_tags, images), concepts, scores, settled, decisions))
    table = pd.DataFrame(map(_describe, concepts, settled, decisions, tags))
    # The labelling page picks photos by their scores, which the curve allows for.
    table["tags_most"] &= ~np.array(
        [inputs.human_labels(c.key).has_chosen_photos for c in concepts]
    )
    final = pd.concat(tags).sort_values(["image", "concept"], ignore_index=True)
    scored = np.logical_or.reduce([~np.isnan(best) for best in scores])
    unscored = images[~scored].tolist() if scored.any() else []
    warnings = [*inputs.label_notices(), *contradictions, *_tag_notices(inputs)]
    warnings += _warnings(table, len(unscored))
    warnings += error_advice(settled, beliefs, inputs.config.answers)
    sources = {
        c.key: json.loads(own["sources"][0]) for c, own in zip(concepts, fitted, strict=True)
    }
    warnings += outdated_notices(inputs, sources)
    return Tagging(list(hashes), unscored, final, table[_COLUMNS], warnings)


def tabulate_labels(inputs: Inputs) -> tuple[pd.DataFrame, list[str]]:
    """Return `image`, `concept` and `present` (1 or 0) for all that is judged, and warnings.

    This is what people keep, so a photo that cannot be found stays in it under its last name.
    """
    hashes, pictures = _current_hashes(inputs), dict[str, tuple[str, str]]()
    for image, pixels in chain(_judged_photos(inputs), inputs.hashes.at_last_run.items()):
        if image not in hashes:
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
            f"names. They stay in {inputs.project.label_store}."
        )
    return table, warnings


def _judged_photos(inputs: Inputs) -> Iterator[tuple[str, str]]:
    for votes in inputs.votes.values():
        yield from zip(votes.images, votes.pixels, strict=True)


def _current_hashes(inputs: Inputs) -> dict[str, str]:
    if inputs.misnamed:
        raise StudyError(inputs.explain_misnamed())
    return inputs.hashes.of_all(_judged_photos(inputs))


def _scores_now(
    project: Project, concept: Concept, images: "pd.Index[str]", pixels: Keys
) -> Arrays:
    """Return `best` and some of the fitted model's arrays, with rows for today's photos."""
    best = read_best(project, concept)
    fitted = read_fitted(project, concept, "pixels", "untagged", "untagged_scale", "sources")
    rows = best.index.get_indexer(images)
    moved = np.flatnonzero((rows < 0) | (fitted["pixels"][rows] != pixels))
    pictures, first = np.unique(fitted["pixels"], return_index=True)
    found = pd.Index(pictures).get_indexer(pd.Index(pixels[moved]))
    rows[moved] = np.where((found >= 0) & (pixels[moved] > 0), first[found], -1)
    if "untagged" in fitted:
        fitted["untagged"] = np.append(fitted["untagged"], np.nan)[rows]
    return {**fitted, "best": np.append(best, np.nan)[rows], "pixels": pixels}


def _by_key(thresholds: Mapping[str, float], concepts: list[Concept]) -> dict[str, float]:
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    for name in thresholds:
        if name_key(name) not in key_of:
            suggestion = nearest(name, [concept.name for concept in concepts])
            raise StudyError(f"A threshold is set for '{name}'; did you mean '{suggestion}'?")
    return {key_of[name_key(name)]: value for name, value in thresholds.items()}


def _tags(
    images: "pd.Index[str]", concept: Concept, best: Floats, settled: Settled, decision: Decision
) -> pd.DataFrame:
    tagged, said = decision.tagged, (settled.labels == PRESENT) | settled.answers.saying(True)
    source = np.where((said & (decision.labels == PRESENT))[tagged], "person", "model")
    columns = {"image": images[tagged], "concept": concept.name, "score": best[tagged]}
    return pd.DataFrame({**columns, "source": source}).astype({"image": "str", "source": "str"})


def _describe(
    concept: Concept, settled: Settled, decision: Decision, tags: pd.DataFrame
) -> dict[str, object]:
    counts = {f"by_{source}": (tags["source"] == source).sum() for source in ("person", "model")}
    present, absent, unjudged = (
        (decision.labels == s).sum() for s in (PRESENT, ABSENT, NOT_JUDGED)
    )
    doubts = {
        "handpicked": (settled.unsampled & ~settled.implied).any() and unjudged > 0,
        "tags_most": present > absent and counts["by_model"] > max(unjudged / 2, present),
    }
    return {"concept": concept.name, **vars(decision.cut), **counts, **doubts}


def _tag_notices(inputs: Inputs) -> list[str]:
    """`outdated_notices` tells of rough tags that cannot be read."""
    with suppress(StudyError):
        return inputs.rough_tags[1]
    return []


def _warnings(table: pd.DataFrame, unseen: int) -> list[str]:
    has_model = table["threshold"].notna()
    chosen = has_model & (table["aim"] != OWN_AIM)
    guessed = chosen & ~table["calibrated"]
    groups = {
        "No label has calibrated these thresholds, so they are guesses of unknown precision "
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
