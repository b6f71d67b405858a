"""The one rule that settles answers into labels.

For one photo and concept, a review outranks everything but a later review or audit. Next comes the
majority of what each person said last, where a tie leaves it not judged. Last comes the labels
file. Labels of related concepts then settle each other, and a machine's answer is never a label.
An example counts as the earliest review, and a withdrawal voids the store's earlier answers.
A retraction voids only those of its own annotator.

A no to a crop is no label, as the concept may be elsewhere in the photo. Until somebody answers for
the whole photo, it stands in for one where models are trained and tested, and nowhere else.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.labels.answers import LABELS_FILE, Answers
from search_or_label.labels.records import BUDGETED, CORRECTION
from search_or_label.library.boxes import BoxedAnswers
from search_or_label.library.finder import PhotoFinder

LISTED, EXAMPLE = "file", "example"
"""The `purpose` of a row of the labels file, and of one of a concept's `examples`."""

REVIEWS = ("review", CORRECTION, EXAMPLE)

_FEWEST_NEGATIVES = 5
"""A list with fewer, and with more positives than negatives, is a list of positives."""
_CORRECTIONS_WORTH_PAGES = 20


@dataclass(frozen=True)
class ConceptLabels:
    """What is known of one concept. Each array has an entry a photo.

    Attributes:
        states: The settled labels.
        answered: Somebody has looked, even if they were unsure; or the label follows from another.
        listed: The labels of the labels file alone.
        handpicked: Photos that were chosen for what they show: examples, lists of positives, and
            errors that somebody spotted. They say nothing of the other photos at their scores.
        answers: People's answers, from which their error rates are estimated.
        machines: Each machine's latest probability, and NaN where it gave none.
        purposes: The ways in which photos were chosen for people to answer.
        spotted: The numbers of the photos that were corrected among others which were left alone.
        verdicts: The reviews, and the audit's answers that stand, which `answers` leaves out.
        boxes: For each positive that has one its latest box, and the crops behind `denied_in_part`.
        digest: Of all that these were settled from.
    """

    states: States
    answered: Bools
    listed: States
    handpicked: Bools
    answers: Answers
    machines: Mapping[str, Floats]
    purposes: frozenset[str]
    spotted: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))
    verdicts: "Votes | None" = None
    boxes: BoxedAnswers = field(default_factory=BoxedAnswers)
    digest: str = ""

    @cached_property
    def denied_in_part(self) -> Ints:
        """The numbers of the photos of which all that is known is a no to some crops."""
        return np.unique(self.boxes.rows[~self.boxes.present])

    @cached_property
    def presumed(self) -> States:
        """The labels, with a no for the photos that are `denied_in_part`."""
        if not len(self.denied_in_part):
            return self.states
        states = self.states.copy()
        states[self.denied_in_part] = ABSENT
        return states

    def of_whole_photos(self, answers: Answers) -> Answers:
        """Leave out of some of its `answers` those that are only about crops."""
        if not len(photos := self.denied_in_part):
            return answers
        corrected, left_alone = answers.corrected.copy(), answers.left_alone.copy()
        corrected[photos] = left_alone[photos] = NOT_JUDGED
        whole = answers.rows(~np.isin(answers.photos, photos))
        return replace(whole, corrected=corrected, left_alone=left_alone)

    def last_reviewer(self, photo: int) -> str | None:
        own = self.verdicts and self.verdicts.rows(self.verdicts.photos == photo)
        return own.names[own.annotators[-1]] if own and len(own.photos) else None

    def said(self, photos: Ints) -> list[dict[str, bool]]:
        """For each of these photos, what each person has said last."""
        said: dict[int, dict[str, bool]] = {photo: {} for photo in photos.tolist()}
        given = self.answers.rows(~self.answers.implied & np.isin(self.answers.photos, photos))
        for photo, who, present in zip(given.photos, given.annotators, given.present, strict=True):
            said[photo][given.names[who]] = bool(present)
        if self.verdicts:
            own = self.verdicts.rows(np.isin(self.verdicts.photos, photos))
            for photo, who, state in zip(own.photos, own.annotators, own.states, strict=True):
                said[photo].pop(own.names[who], None)
                if state != NOT_JUDGED:
                    said[photo][own.names[who]] = bool(state == PRESENT)
        return [said[photo] for photo in photos.tolist()]

    @cached_property
    def implied(self) -> Bools:
        """Nobody was asked: the label follows from one of another concept."""
        return self.answers.rows(self.answers.implied).counts() > 0

    @property
    def unsampled(self) -> Bools:
        """The labels that are no sample of anything."""
        return self.handpicked | self.implied

    @cached_property
    def glanced_at(self) -> Bools | None:
        """The photos that were left alone or `spotted`, unless they can stand in for pages.

        A glance at the top of a ranking that is mostly right is nearly all positives. A model or
        a cut that was fitted to it would reach far into the photos that nobody saw.
        """
        left_alone, denied = self.answers.left_alone, np.sum(self.presumed[self.spotted] == ABSENT)
        is_mostly_wrong = denied >= max(np.sum(left_alone == PRESENT), _FEWEST_NEGATIVES)
        glanced = left_alone != NOT_JUDGED
        glanced[self.spotted] = True
        is_enough = is_mostly_wrong or len(self.spotted) >= _CORRECTIONS_WORTH_PAGES
        return glanced if glanced.any() and not is_enough else None

    @property
    def sample(self) -> States:
        """The labels that can stand for other photos, with what was left alone among them."""
        states = self.answers.or_left_alone(self.presumed)
        left_out = self.unsampled if self.glanced_at is None else self.unsampled | self.glanced_at
        return np.where(left_out, NOT_JUDGED, states).astype(np.int8)

    @cached_property
    def disputed(self) -> Bools:
        answers = self.answers
        return answers.saying(True) & answers.saying(False) & (answers.corrected == NOT_JUDGED)

    @cached_property
    def found(self) -> int:
        return int(np.count_nonzero(self.states == PRESENT))

    @cached_property
    def seen(self) -> int:
        return int(np.count_nonzero(self.answered)) + len(self.denied_in_part)

    @property
    def has_ranked_photos(self) -> bool:
        """Whether a model picked some. `--goal complete` finishes photos in random order."""
        return not self.purposes.isdisjoint(BUDGETED)

    @property
    def has_chosen_photos(self) -> bool:
        """Whether any policy picked some of the photos."""
        return self.has_ranked_photos or "complete" in self.purposes


@dataclass(frozen=True)
class Votes:
    """Rows of the table as arrays, oldest first. `annotators` number the `names`."""

    photos: Ints
    annotators: Ints
    states: States
    purposes: NDArray[np.str_]
    probabilities: Floats
    boxes: Floats
    names: list[str]

    def rows(self, kept: Bools | Ints | slice) -> Self:
        columns = ("photos", "annotators", "states", "purposes", "probabilities", "boxes")
        return replace(self, **{column: getattr(self, column)[kept] for column in columns})

    def with_own_names(self) -> Self:
        """Leave out the names that no row has."""
        used, annotators = np.unique(self.annotators, return_inverse=True)
        return replace(self, annotators=annotators, names=[self.names[number] for number in used])

    def pairs(self) -> Ints:
        """A number for each pair of a photo and an annotator."""
        return self.photos * len(self.names) + self.annotators

    @property
    def has_box(self) -> Bools:
        return ~np.isnan(self.boxes[:, 0])

    @property
    def denies_a_crop(self) -> Bools:
        return self.has_box & (self.states == ABSENT)

    def is_latest(self) -> Bools:
        """Whether that annotator said nothing later about that photo."""
        return ~pd.Index(self.pairs()).duplicated(keep="last")

    def with_copies(self, finder: PhotoFinder) -> Self:
        """Repeat each row for those exact copies of its photo that have no row of their own.

        A review is repeated for every copy.
        """
        if not (len(self.photos) and finder.repeats.any()):
            return self
        copies = np.flatnonzero(finder.with_copies(finder.repeats))
        pairs = pd.merge(
            pd.DataFrame({"row": range(len(self.photos)), "picture": finder.firsts[self.photos]}),
            pd.DataFrame({"copy": copies, "picture": finder.firsts[copies]}),
        )
        rows, targets = pairs["row"].to_numpy(), pairs["copy"].to_numpy()
        is_wanted = np.isin(self.purposes[rows], REVIEWS) | ~np.isin(targets, self.photos)
        is_wanted &= targets != self.photos[rows]
        rows = np.append(np.arange(len(self.photos)), rows[is_wanted])
        order = np.argsort(rows, kind="stable")
        photos = np.append(self.photos, targets[is_wanted])
        return replace(self.rows(rows[order]), photos=photos[order])


def settle(votes: Votes, finder: PhotoFinder, covered: Bools | None) -> ConceptLabels:
    """Settle one concept's answers, as if no other concept bore on it."""
    machines = _machine_answers(votes.rows(votes.purposes == "machine"), finder)
    votes = _since_withdrawals(votes.rows(votes.purposes != "machine"), finder)
    is_listed, is_seen = votes.purposes == LISTED, votes.purposes == "seen"
    in_file, seen = (votes.rows(kind).with_copies(finder) for kind in (is_listed, is_seen))
    listed = _listed_labels(in_file, finder, covered)
    people = votes.rows(~is_listed & ~is_seen).with_copies(finder)
    with_all_crops = _with_crops_in_place(people, listed)
    # Two crops of one photo are not the same question asked twice.
    is_further = with_all_crops.denies_a_crop & pd.Index(with_all_crops.photos).duplicated("last")
    people = with_all_crops.rows(~is_further).with_own_names()
    is_review = np.isin(people.purposes, REVIEWS)
    # Or a tag that a review has confirmed would stay, as certain, although an audit denies it.
    is_audit = (people.purposes == "audit") & (people.states != NOT_JUDGED)
    is_review |= is_audit & np.isin(people.photos, people.photos[is_review])
    reviews, ordinary = people.rows(is_review), people.rows(~is_review)
    latest = ordinary.rows(ordinary.is_latest())

    states = listed.copy()
    states[latest.photos] = _majority(latest)
    corrected = np.full(len(finder), NOT_JUDGED, dtype=np.int8)
    # An audit says what is right. If its answers were doubted wherever the models disagree, what
    # it finds could never correct the figures.
    is_verdict = (ordinary.purposes == "audit") & (ordinary.states == states[ordinary.photos])
    corrected[ordinary.photos[is_verdict]] = ordinary.states[is_verdict]
    states[reviews.photos] = corrected[reviews.photos] = reviews.states

    is_decisive = is_review.copy()
    is_decisive[~is_review] = is_verdict

    answered = listed != NOT_JUDGED
    answered[in_file.photos] = answered[people.photos] = True
    left_alone = np.full(len(finder), NOT_JUDGED, dtype=np.int8)
    left_alone[seen.photos] = np.where(answered[seen.photos], NOT_JUDGED, seen.states)
    volunteered = _volunteered(reviews, latest, listed)
    spotted = np.unique(seen.photos[volunteered[seen.photos]])
    volunteered[spotted] = False
    in_part = people.photos[people.denies_a_crop]
    states[in_part], answered[in_part] = NOT_JUDGED, False
    return ConceptLabels(
        states,
        answered,
        listed,
        volunteered | _listed_positives(listed, latest),
        _answers(ordinary, is_verdict, listed, corrected, left_alone),
        machines,
        frozenset(np.unique(people.purposes).tolist()),
        spotted,
        people.rows(is_decisive),
        _standing_boxes(with_all_crops, states),
    )


def _with_crops_in_place(people: Votes, listed: States) -> Votes:
    """A no to a crop takes back its author's earlier yes, and says more than anybody's "unsure".

    But it neither adds to any other answer about the whole photo, nor contradicts one.
    """
    if not (is_crop := people.denies_a_crop).any():
        return people
    rows, pairs = np.arange(len(is_crop)), people.pairs()
    last_crop = pd.Series(np.where(is_crop, rows, -1)).groupby(pairs).transform("max").to_numpy()
    is_taken_back = (people.states == PRESENT) & (rows < last_crop)
    is_whole = ~is_crop & ~is_taken_back & (people.states != NOT_JUDGED)
    is_known = np.isin(people.photos, people.photos[is_whole]) | (
        listed[people.photos] != NOT_JUDGED
    )
    is_in_part = np.isin(people.photos, people.photos[is_crop]) & ~is_known
    return people.rows(~is_taken_back & (is_crop == is_in_part))


def _standing_boxes(people: Votes, states: States) -> BoxedAnswers:
    found = people.rows(
        people.has_box & (people.states == PRESENT) & (states[people.photos] == PRESENT)
    )
    found = found.rows(~pd.Index(found.photos).duplicated(keep="last"))
    denied = people.rows(people.denies_a_crop)
    return BoxedAnswers(
        np.append(found.photos, denied.photos),
        np.vstack([found.boxes, denied.boxes]),
        np.append(found.states, denied.states) == PRESENT,
    )


def _since_withdrawals(votes: Votes, finder: PhotoFinder) -> Votes:
    """The rows that no withdrawal has voided. What the user's own files say is changed there."""
    # Withdrawals come first, so that no retraction can bring back what one of them has voided.
    for purpose in ("withdrawn", "retracted"):
        if len(voiding := np.flatnonzero(votes.purposes == purpose)):
            subjects = finder.firsts[votes.photos] * len(votes.names)
            subjects += votes.annotators if purpose == "retracted" else 0
            last = pd.Series(voiding, subjects[voiding]).groupby(level=0).max()
            is_later = np.arange(len(subjects)) > last.reindex(subjects, fill_value=-1).to_numpy()
            votes = votes.rows(is_later | np.isin(votes.purposes, (LISTED, EXAMPLE)))
    return votes


def _listed_labels(in_file: Votes, finder: PhotoFinder, covered: Bools | None) -> States:
    labels = np.full(len(finder), NOT_JUDGED, dtype=np.int8)
    if covered is not None:
        labels[covered] = ABSENT
    for state in (NOT_JUDGED, ABSENT, PRESENT):
        labels[in_file.photos[in_file.states == state]] = state
    return labels


def _majority(votes: Votes) -> States:
    """For each row, what most of the rows about its photo say."""
    _, photos = np.unique(votes.photos, return_inverse=True)
    signs = np.select([votes.states == PRESENT, votes.states == ABSENT], [1, -1], 0)
    lead = np.bincount(photos, signs)[photos]
    return np.select([lead > 0, lead < 0], [PRESENT, ABSENT], NOT_JUDGED).astype(np.int8)


def _answers(
    votes: Votes, is_verdict: Bools, listed: States, corrected: States, left_alone: States
) -> Answers:
    """An import replaces its annotator's earlier import, and "unsure" takes all answers back."""
    is_latest, is_sure = votes.is_latest(), votes.states != NOT_JUDGED
    is_withdrawn = np.isin(votes.pairs(), votes.pairs()[is_latest & ~is_sure])
    is_replaced = (votes.purposes == "import") & ~is_latest
    heard = votes.rows(is_sure & ~(is_withdrawn | is_replaced | is_verdict))
    present, implied = heard.states == PRESENT, np.zeros(len(heard.photos), dtype=bool)
    answers = Answers(
        heard.photos, heard.annotators, present, implied, heard.names, corrected, left_alone
    )
    in_file = np.flatnonzero(listed != NOT_JUDGED)
    if not len(in_file):
        return answers
    return answers.plus(LABELS_FILE, in_file, listed[in_file] == PRESENT)


def _volunteered(reviews: Votes, answers: Votes, listed: States) -> Bools:
    """Corrections and examples, unless their photos were asked about anyway."""
    picked = np.zeros(len(listed), dtype=bool)
    picked[reviews.photos[np.isin(reviews.purposes, (CORRECTION, EXAMPLE))]] = True
    picked[answers.photos] = False
    return picked & (listed == NOT_JUDGED)


def _listed_positives(listed: States, latest: Votes) -> Bools:
    """The positives of each file or import that lists next to nothing else."""
    picked = (listed == PRESENT) & _lists_positives(listed)
    imported = latest.rows(latest.purposes == "import")
    for annotator in np.unique(imported.annotators):
        theirs = imported.rows(imported.annotators == annotator)
        if _lists_positives(theirs.states):
            picked[theirs.photos[theirs.states == PRESENT]] = True
    return picked


def _lists_positives(states: States) -> bool:
    return bool((states == ABSENT).sum() < min((states == PRESENT).sum(), _FEWEST_NEGATIVES))


def _machine_answers(votes: Votes, finder: PhotoFinder) -> dict[str, Floats]:
    """Without a probability, yes counts as 1, no as 0, and unsure as a half."""
    votes = votes.with_copies(finder).with_own_names()
    plain = np.where(votes.states == NOT_JUDGED, 0.5, votes.states)
    stated = np.where(np.isnan(votes.probabilities), plain, votes.probabilities)
    said = np.full((len(votes.names), len(finder)), np.nan, dtype=np.float32)
    said[votes.annotators, votes.photos] = stated
    return dict(zip(votes.names, said, strict=True))
