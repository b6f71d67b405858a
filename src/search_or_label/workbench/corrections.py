"""What a person says unasked while looking through photos, and how they came upon each.

Whoever puts ten wrong tags right has not shown that all tags are wrong, so a correction alone is
no sample. It becomes part of one where the photo next to it in the ranking was looked at too.
"""

from itertools import combinations

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Ints, States
from search_or_label.errors import BadRequestError
from search_or_label.labels.records import Judgement, Purpose
from search_or_label.quality.decisions import ConceptTags
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.bodies import Correction


def said_in(correction: Correction, snapshot: Snapshot) -> dict[Purpose, list[Judgement]]:
    """What a correction adds to the label store, by purpose."""
    collection = snapshot.collection
    concept = collection.concept_named(correction.concept)
    lists = ("present", "absent", "withdrawn", "retracted")
    given = {name: getattr(correction, name) for name in lists}
    for first, second in combinations(given, 2):
        if both := set(given[first]) & set(given[second]):
            raise BadRequestError(f"'{min(both):.200}' cannot be both {first} and {second}.")
    present, absent, withdrawn, retracted, seen = (
        np.array([collection.photo_named(image) for image in images], dtype=int)
        for images in (*given.values(), correction.seen)
    )
    clicked = np.full(len(snapshot.library), NOT_JUDGED, dtype=np.int8)
    clicked[present], clicked[absent] = PRESENT, ABSENT

    if strays := correction.boxes.keys() - {*correction.present, *correction.absent}:
        raise BadRequestError(f"'{min(strays):.200}' has a box, but is neither present nor absent.")

    def judged(photos: Ints, states: States) -> list[Judgement]:
        name, library = collection.concepts[concept].name, snapshot.library
        return [
            Judgement(library.photo(photo), name, int(states[photo])) for photo in np.unique(photos)
        ]

    boxes = {image: given.box for image, given in correction.boxes.items()}
    reviews = judged(np.append(present, absent), clicked)
    said: dict[Purpose, list[Judgement]] = {
        "review": [review._replace(box=boxes.get(review.photo.image)) for review in reviews]
    }
    if len(seen):
        tags = snapshot.tags[concept]
        shown_tagged = tags.tagged
        if correction.seen_tagged is not None:
            shown_tagged = snapshot.library.finder.mask(correction.seen_tagged)
        look = _looked_through(tags, seen, shown_tagged, clicked)
        said["seen"] = judged(np.flatnonzero(look != NOT_JUDGED), look)
    return said | {"withdrawn": judged(withdrawn, clicked), "retracted": judged(retracted, clicked)}


def _looked_through(tags: ConceptTags, seen: Ints, shown_tagged: Bools, clicked: States) -> States:
    """What is new of a look: the tags of the `seen` photos, and the corrections among them."""
    labels, scores = tags.labels, tags.scores
    is_open = (
        ~labels.answered
        & (labels.presumed == NOT_JUDGED)
        & (clicked == NOT_JUDGED)
        & ~np.isnan(scores)
    )
    # The tag of a batch was not the model's, so whether it is right says nothing of the ranking.
    batched = np.append(tags.batches.photos, labels.overruled)
    is_open[batched] = False
    look = np.full(len(scores), NOT_JUDGED, dtype=np.int8)
    if not len(seen := seen[is_open[seen]]):
        return look
    # A photo that was seen before may have got or lost its tag since, with nobody looking again.
    fresh = seen[labels.answers.left_alone[seen] == NOT_JUDGED]
    look[fresh] = shown_tagged[fresh]

    earlier = np.where(labels.handpicked & ~labels.implied, labels.answers.corrected, NOT_JUDGED)
    corrections = np.where(clicked == NOT_JUDGED, earlier, clicked)
    corrections[batched] = NOT_JUDGED
    corrected = np.flatnonzero((corrections != NOT_JUDGED) & ~np.isnan(scores))
    was_seen = (look != NOT_JUDGED) | (labels.answers.left_alone != NOT_JUDGED)
    ranked = np.flatnonzero(is_open)[np.argsort(scores[is_open])]
    above = np.searchsorted(scores[ranked], scores[corrected])
    neighbours = ranked[np.clip([above - 1, above], 0, len(ranked) - 1)]
    joined = corrected[was_seen[neighbours].any(axis=0)]
    look[joined] = corrections[joined]
    return look
