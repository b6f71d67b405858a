"""The tables that users take away: the tags, their thresholds, and the labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools
from search_or_label.errors import StudyError
from search_or_label.labels.placing import NO_CONCEPT, Placer
from search_or_label.labels.records import Record, by_people_only
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.matching import PhotoMatcher
from search_or_label.quality.calibration import ENOUGH_TO_CHECK, is_calibrated
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.tags import Tags
from search_or_label.quality.thresholds import NOT_FOUND, OWN_AIM, Cut
from search_or_label.study.folder import judged_photos
from search_or_label.study.snapshot import Snapshot, unused_labels_notice
from search_or_label.study.user_files import UserFiles
from search_or_label.terminal import enumerated

_MOST_NAMED = 20


def promised(tags: Tags) -> Tags:
    """Return the tags, unless their settings make a promise that no audit backs."""
    if (promise := tags.settings.promise) and not tags.delivery:
        raise StudyError(tags.why_unproved(promise))
    return tags


def tabulate_tags(snapshot: Snapshot, tags: Tags) -> pd.DataFrame:
    """`image, concept, score, source`, where the source is `person` or `model`.

    If there are clips, `time` has the second of the best keyframe.
    """
    columns: dict[str, list[NDArray[Any]]] = defaultdict(list)
    for number, concept in enumerate(tags):
        if not len(photos := np.flatnonzero(concept.tagged)) and columns:
            continue
        columns["photo"].append(photos)
        columns["concept"].append(np.full(len(photos), number))
        columns["score"].append(concept.scores[photos].astype(float))
        columns["by_person"].append(concept.by_person[photos])
        if snapshot.library.frames.has_clips:
            columns["time"].append(snapshot.best_times(number)[photos].round(3))
    table = pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})
    names = np.array([concept.name for concept in snapshot.concepts], dtype=object)
    table = table.assign(
        image=snapshot.library.images[table["photo"]],
        concept=names[table["concept"]],
        source=np.where(table["by_person"], "person", "model"),
    ).astype({"image": "str", "concept": "str", "source": "str"})
    table = table.filter(["image", "concept", "score", "source", "time"])
    return table.sort_values(["image", "concept"], ignore_index=True)


def tabulate_thresholds(tags: Tags, cuts: Sequence[Cut] | None = None) -> pd.DataFrame:
    """A row for each concept, with its threshold, or that of `cuts`, and the estimates."""
    rows = []
    for number, (concept, quality) in enumerate(zip(tags, tags.rows, strict=True)):
        cut = cuts[number] if cuts else concept.cut
        by_person = int(concept.by_person.sum()) if quality["tagged"] else 0
        rows.append(
            {
                "concept": quality["concept"],
                "threshold": cut.threshold,
                "aim": cut.aim,
                "calibrated": is_calibrated(concept.belief.sampled),
                "by_person": by_person,
                "by_model": quality["tagged"] - by_person,
                "precision": quality["precision"],
                "recall": quality["recall"],
                "model_precision": cut.model_precision,
                "model_recall": cut.model_recall,
                "basis": quality["basis"],
            }
        )
    return pd.DataFrame(rows)


def cut_warnings(tags: Tags, thresholds: pd.DataFrame) -> list[str]:
    """Name the concepts whose thresholds deserve doubt."""

    def where(rows: "pd.Series[bool]", holds: Callable[[ConceptTags], bool]) -> Bools:
        return np.array([is_in and holds(tags[n]) for n, is_in in enumerate(rows)], dtype=bool)

    has_model = thresholds["threshold"].notna()
    chosen = has_model & ~thresholds["aim"].isin([OWN_AIM, NOT_FOUND]) & (tags.delivery is None)
    guessed = chosen & (thresholds["basis"] == "guess")
    failure = "cannot meet the aim" if tags.settings.precision else "finds no likely photo"
    groups = {
        "Not checked yet, so these thresholds and their figures are guesses (`search-or-label "
        f"label` checks each within {ENOUGH_TO_CHECK} answers)": guessed,
        "A list of positives only is tagged, but cannot set a threshold (set `labels_complete` "
        "if every photo was looked at)": where(guessed, _is_handpicked),
        "The model tags most photos, because most labels say present. If they were picked for "
        "that, judge some photos with `search-or-label label`": where(chosen, _tags_most),
        f"The model {failure}, and tags nothing": chosen & np.isinf(thresholds["threshold"]),
        "There is no model, so only people's tags": ~has_model,
    }
    return [
        f"{text}: {_named(thresholds['concept'][rows].tolist())}."
        for text, rows in groups.items()
        if rows.any()
    ]


def tabulate_labels(files: UserFiles, record: Record) -> tuple[pd.DataFrame, list[str]]:
    """Return `image`, `concept` and `present` (1 or 0) for all that is judged, and warnings.

    This is what people keep, so it needs no run, and a photo that cannot be found stays in it under
    its last name.
    """
    files.refuse_misnamed()
    judged = judged_photos(record.answers)
    hashes = files.hashes.of_all(judged)
    missing = _missing_photos(hashes, chain(judged, files.hashes.at_last_run.items()))
    hashes |= missing
    strangers = files.inventory.strangers
    listed, notices = files.read_listed(PhotoMatcher(hashes, files.inventory.folder, strangers))
    finder = PhotoFinder(hashes, hashes.values())
    placer = Placer(
        finder, files.concepts, files.relations, listed, files.example_photos, strangers
    )
    answers = placer.place(record.answers)
    labels, images = placer.labels(answers), np.array(list(hashes), dtype=object)
    parts = [
        pd.DataFrame({"image": images, "concept": concept.name, "present": settled.states})[
            (settled.states != NOT_JUDGED) & (settled.states == settled.decided)
        ]
        for concept, settled in zip(files.concepts, labels, strict=True)
    ]
    table = pd.concat(parts).sort_values(["image", "concept"], ignore_index=True)

    warnings = [*files.inventory.notices(), *notices, *files.renaming_notices()]
    warnings += unused_labels_notice(files.layout, files.concepts, record)
    warnings += labels.contradiction_notice([concept.name for concept in files.concepts])
    if batched := sum(int(np.sum(settled.decided != settled.states)) for settled in labels):
        warnings.append(
            f"What batches say of {batched:,} photos is left out, as it would pass for labels "
            "that somebody has looked at. The tags have it."
        )
    if len(kept := table["image"][table["image"].isin(missing)].unique()):
        warnings.append(
            f"{len(kept):,} labelled photos are out of reach or gone, such as '{kept[0]}'. "
            "Their labels are written under the names that they last had."
        )
    by_people = by_people_only(answers[answers["concept"] != NO_CONCEPT])
    nameless = by_people[by_people["photo"] == NO_PHOTO]
    if count := len(nameless.drop_duplicates(["concept", "image", "pixels"])):
        warnings.append(
            f"{count:,} labels are left out: their photos are gone, and others have taken the "
            f"names. They stay in {files.layout.label_store}."
        )
    return table, warnings


def _missing_photos(hashes: Mapping[str, str], known: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The hash of each known picture that is neither there nor replaced, by its last name."""
    by_name, here = PhotoFinder(hashes), set(hashes.values())
    pictures = {
        pixels or image: (image, pixels)
        for image, pixels in known
        if by_name.find(image, "") == NO_PHOTO
    }
    return dict(photo for picture, photo in pictures.items() if picture not in here)


def _is_handpicked(tags: ConceptTags) -> bool:
    labels = tags.labels
    was_listed = (labels.answers.corrected == NOT_JUDGED) & ~labels.implied
    listed_for_being_positive = labels.handpicked & was_listed
    return bool(listed_for_being_positive.any() and (tags.overruling == NOT_JUDGED).any())


def _tags_most(tags: ConceptTags) -> bool:
    # The labelling page picks photos by their scores, which the curve allows for.
    if tags.labels.has_chosen_photos:
        return False
    present, absent, unjudged = (
        np.sum(tags.overruling == s) for s in (PRESENT, ABSENT, NOT_JUDGED)
    )
    by_model = np.sum(tags.tagged & ~tags.by_person)
    return bool(present > absent and by_model > max(unjudged / 2, present))


def _named(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else enumerated(names, _MOST_NAMED)
