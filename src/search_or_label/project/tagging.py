"""From a finished run's scores and today's labels to the final tags."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Floats, Keys, Labels
from search_or_label.errors import StudyError
from search_or_label.models.fitted import rescaled
from search_or_label.models.sampling import FEWEST_EXAMPLES
from search_or_label.project.currency import outdated_notices
from search_or_label.project.fitted import Arrays, read_fitted, short_hashes
from search_or_label.project.inputs import Inputs
from search_or_label.project.paths import Project
from search_or_label.project.results import read_best
from search_or_label.quality.thresholds import OWN_AIM, cut_scores, final_tags
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.config.base import nearest
from search_or_label.study.config.study import ExportSettings
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.votes import PhotoFinder, Settled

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
    fixed, hashes = _by_key(settings.thresholds, inputs.concepts), _current_hashes(inputs)
    finder, pixels = PhotoFinder(hashes, hashes.values()), short_hashes(hashes.values())
    images, covered = pd.Index(list(hashes)), finder.mask(inputs.listed.covered)
    tags, rows, sources, scored = [], [], {}, np.zeros(len(images), dtype=bool)
    for concept in inputs.concepts:
        best, fitted = _scores_now(inputs.project, concept, images, pixels)
        sources[concept.key] = json.loads(fitted["sources"][0])
        known = inputs.human_labels(concept.key).settle(finder, covered)
        cut_at = partial(cut_scores, labels=known.labels, handpicked=known.handpicked)
        cut = cut_at(best, precision=settings.precision, threshold=fixed.get(concept.key))
        if for_new_photos and "untagged" in fitted:
            # Both kinds of score pass the same share of photos, but not with the same precision.
            same = None if settings.precision and cut.aim != OWN_AIM else cut.threshold
            best = rescaled(fitted["untagged"], fitted["untagged_scale"])
            own = cut_at(
                best, precision=settings.precision, threshold=same, unbent=fitted["untagged"]
            )
            cut = replace(own, aim=cut.aim)
        tags.append(_tags(concept, images, best, known.labels, cut.threshold))
        counts = {f"by_{s}": (tags[-1]["source"] == s).sum() for s in ("person", "model")}
        rows.append({"concept": concept.name, **vars(cut), **counts, **_doubts(known, counts)})
        scored |= ~np.isnan(best)
    table = pd.DataFrame(rows)
    final = pd.concat(tags).sort_values(["image", "concept"], ignore_index=True)
    unscored = images[~scored].tolist() if scored.any() else []
    warnings = [*inputs.label_notices(), *_tag_notices(inputs), *_warnings(table, len(unscored))]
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
    parts, nameless, covered = [], 0, finder.mask(listed.covered)
    for concept in inputs.concepts:
        human = inputs.human_labels(concept.key, listed)
        labels = human.settle(finder, covered).labels
        columns = {"image": images, "concept": concept.name, "present": labels}
        parts.append(pd.DataFrame(columns)[labels != NOT_JUDGED])
        nameless += finder.count_strays(human.votes)[0]
    table = pd.concat(parts).sort_values(["image", "concept"], ignore_index=True)
    warnings = inputs.label_notices(listed)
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
) -> tuple[Floats, Arrays]:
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
    return np.append(best, np.nan)[rows], fitted


def _by_key(thresholds: Mapping[str, float], concepts: list[Concept]) -> dict[str, float]:
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    for name in thresholds:
        if name_key(name) not in key_of:
            suggestion = nearest(name, [concept.name for concept in concepts])
            raise StudyError(f"A threshold is set for '{name}'; did you mean '{suggestion}'?")
    return {key_of[name_key(name)]: value for name, value in thresholds.items()}


def _tags(
    concept: Concept, images: "pd.Index[str]", best: Floats, labels: Labels, threshold: float
) -> pd.DataFrame:
    tagged = final_tags(best, labels, threshold)
    source = np.where(labels[tagged] == PRESENT, "person", "model")
    columns = {"image": images[tagged], "concept": concept.name, "score": best[tagged]}
    return pd.DataFrame({**columns, "source": source}).astype({"image": "str", "source": "str"})


def _doubts(known: Settled, counts: Mapping[str, int]) -> dict[str, bool]:
    present, absent, unjudged = ((known.labels == s).sum() for s in (PRESENT, ABSENT, NOT_JUDGED))
    tags_most = present > absent and counts["by_model"] > max(unjudged / 2, present)
    return {"handpicked": known.handpicked.any() and unjudged > 0, "tags_most": tags_most}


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
