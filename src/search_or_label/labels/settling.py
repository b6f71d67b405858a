"""The one rule that settles answers into labels.

For one photo and concept, a review outranks everything but a later review or audit. Next comes the
majority of what each person said last, where a tie leaves it not judged. Last comes the labels
file. Labels of related concepts then settle each other, and a machine's answer is never a label.
An example counts as the earliest review, and a withdrawal voids the store's earlier answers.
A retraction voids only those of its own annotator.

A no to a crop is no label, as the concept may be elsewhere in the photo. Until somebody answers for
the whole photo, it stands in for one where models are trained and tested, and nowhere else.

An answer to a page also counts for the photos of its stack that have none of their own. A batch is
no label: it lies over them, until somebody answers for that photo.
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
from search_or_label.labels.batches import BatchRows, lots_of
from search_or_label.labels.records import (
    BATCH,
    BUDGETED,
    CHECK,
    CORRECTION,
    COUNT,
    FOR_STACKS,
    SAMPLED,
)
from search_or_label.labels.stacks import no_photos, one_per_stack, stack_mates
from search_or_label.library.boxes import BoxedAnswers
from search_or_label.library.finder import PhotoFinder

LISTED, EXAMPLE = "file", "example"
"""The `purpose` of a row of the labels file, and of one of a concept's `examples`."""

REVIEWS = ("review", CORRECTION, EXAMPLE, CHECK)

_OF_ONE_SHOT = (CORRECTION, EXAMPLE, CHECK, *SAMPLED)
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
        inherited: The numbers of the photos that were answered only through another of their stack.
        stack_sizes: How many photos each one's stack has, unless all are alone.
        batches: What batches say, where no later answer has overruled them.
        checks: The answers about photos that were drawn from batches.
        overruled: The numbers of the photos that were in a batch until somebody answered.
        drawn: The numbers of the photos that a sample has asked about, with no batch since.
        digest: Of all that these were settled from.
    """

    states: States
    answered: Bools
    listed: States
    handpicked: Bools
    answers: Answers
    machines: Mapping[str, Floats]
    purposes: frozenset[str]
    spotted: Ints = field(default_factory=no_photos)
    verdicts: "Votes | None" = None
    boxes: BoxedAnswers = field(default_factory=BoxedAnswers)
    inherited: Ints = field(default_factory=no_photos)
    stack_sizes: Ints | None = None
    batches: BatchRows = field(default_factory=BatchRows)
    checks: BatchRows = field(default_factory=BatchRows)
    overruled: Ints = field(default_factory=no_photos)
    drawn: Ints = field(default_factory=no_photos)
    digest: str = ""

    @property
    def decided(self) -> States:
        """All that people have decided: the labels, and the batches over them."""
        return self.batches.over(self.states)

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

    @property
    def singled_out(self) -> Ints:
        """The numbers of the photos that have been judged apart from their bursts."""
        own = self.verdicts
        return own.photos[np.isin(own.purposes, _OF_ONE_SHOT)] if own else no_photos()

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
        for photo in np.intersect1d(photos, self.inherited):
            said[photo].clear()
        batched = self.batches.rows(np.isin(self.batches.photos, photos))
        for photo, author, state in zip(
            batched.photos, batched.authors, batched.states, strict=True
        ):
            said[photo][author] = bool(state == PRESENT)
        return [said[photo] for photo in photos.tolist()]

    @cached_property
    def implied(self) -> Bools:
        """Nobody was asked: the label follows from one of another concept."""
        if not self.answers.implied.any():
            return np.broadcast_to(False, len(self.states))
        return self.answers.rows(self.answers.implied).counts() > 0

    @property
    def asked(self) -> Bools:
        """Somebody has answered for this very photo and concept."""
        asked = self.answered & ~self.implied
        asked[self.inherited] = False
        return asked

    @property
    def unsampled(self) -> Bools:
        """The labels that are no sample of anything."""
        if not (self.answers.implied.any() or len(self.answers.dependent)):
            return self.handpicked
        unsampled = self.handpicked | self.implied
        unsampled[self.answers.dependent] = True
        return unsampled

    @cached_property
    def glanced_at(self) -> Bools | None:
        """The photos that were left alone or `spotted`, unless they can stand in for pages.

        A glance at the top of a ranking that is mostly right is nearly all positives. A model or
        a cut that was fitted to it would reach far into the photos that nobody saw.
        """
        if self.answers.is_empty:
            return None
        spotted = np.setdiff1d(self.spotted, self.answers.dependent)
        left_alone, denied = self.answers.left_alone, np.sum(self.presumed[spotted] == ABSENT)
        is_mostly_wrong = denied >= max(np.sum(left_alone == PRESENT), _FEWEST_NEGATIVES)
        glanced = left_alone != NOT_JUDGED
        glanced[self.spotted] = True
        is_enough = is_mostly_wrong or len(spotted) >= _CORRECTIONS_WORTH_PAGES
        return glanced if glanced.any() and not is_enough else None

    @property
    def sample(self) -> States:
        """The labels that can stand for other photos, with what was left alone among them."""
        if self.answers.is_empty:
            return self.states
        states = self.answers.or_left_alone(self.presumed)
        left_out = self.unsampled if self.glanced_at is None else self.unsampled | self.glanced_at
        return np.where(left_out, NOT_JUDGED, states).astype(np.int8)

    @cached_property
    def disputed(self) -> Bools:
        if not len((answers := self.answers).photos):
            return np.broadcast_to(False, len(self.states))
        return answers.saying(True) & answers.saying(False) & (answers.corrected == NOT_JUDGED)

    @cached_property
    def found(self) -> int:
        """As `seen`, for the positives."""
        return int(np.sum(self.states == PRESENT) - np.sum(self.states[self.inherited] == PRESENT))

    @cached_property
    def seen(self) -> int:
        """How many photos are answered. An answer for a stack counts once."""
        return int(np.sum(self.answered)) + len(self.denied_in_part) - len(self.inherited)

    @property
    def has_ranked_photos(self) -> bool:
        """Whether a model picked some. `--goal complete` finishes photos in random order."""
        return not self.purposes.isdisjoint((*BUDGETED, COUNT))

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

    @property
    def is_batch(self) -> Bools:
        return np.char.startswith(self.purposes, BATCH)

    def last_rows(self, among: Bools, photos: Ints) -> Ints:
        """For each of some photos, the last of these rows that is about it, or -1."""
        if not among.any():
            return np.full(len(photos), -1)
        last = pd.Series(np.flatnonzero(among), self.photos[among]).groupby(level=0).max()
        return last.reindex(photos, fill_value=-1).to_numpy()

    def is_latest(self) -> Bools:
        """Whether that annotator said nothing later about that photo."""
        return ~pd.Index(self.pairs()).duplicated(keep="last")

    def inherited(self, finder: PhotoFinder, answered: Ints | None = None) -> tuple[Self, Ints]:
        """Repeat each row for the photos of its stack that have no answer of their own.

        An exact copy takes any row, and a review or a batch even if it has an answer. Another
        shot of the burst takes only those `FOR_STACKS`.

        Args:
            answered: Further photos that have their own, in the labels file.

        Also returns the photos whose answers are all inherited.
        """
        if (sizes := finder.stack_sizes) is None or (sizes[self.photos] == 1).all():
            return self, no_photos()
        rows, mates = stack_mates(self.photos, finder.stacks)
        is_withdrawal, is_batch = self.purposes == "withdrawn", self.is_batch
        is_answer, is_copy = (
            ~is_withdrawal & ~is_batch,
            finder.firsts[mates] == finder.firsts[self.photos[rows]],
        )
        own = self.photos[is_answer]
        to_copy = (np.isin(self.purposes, REVIEWS) | ~is_answer)[rows] | ~np.isin(mates, own)

        # Once a shot has been judged by itself, a review of it says nothing of the others.
        corrected_at = self.last_rows(np.isin(self.purposes, _OF_ONE_SHOT), self.photos)
        is_single = (self.purposes == "review") & (corrected_at >= 0)
        is_single &= corrected_at < np.arange(len(is_single))
        judged = finder.firsts[own if answered is None else np.append(own, answered)]
        to_shot = (np.isin(self.purposes, FOR_STACKS) & ~is_single)[rows]
        to_shot &= ~np.isin(finder.firsts[mates], judged)
        pictures = replace(self, photos=finder.firsts[self.photos])
        to_shot &= rows > pictures.last_rows(is_withdrawal, finder.firsts[mates])

        is_passed_on = np.where(is_copy, to_copy, to_shot)
        rows, mates = rows[is_passed_on], mates[is_passed_on]
        all_rows = np.append(np.arange(len(self.photos)), rows)
        order = np.argsort(all_rows, kind="stable")
        votes = replace(self.rows(all_rows[order]), photos=np.append(self.photos, mates)[order])
        return votes, np.setdiff1d(mates[is_answer[rows]], own)


def settle(votes: Votes, finder: PhotoFinder, covered: Bools | None) -> ConceptLabels:
    """Settle one concept's answers, as if no other concept bore on it."""
    machines = _machine_answers(votes.rows(votes.purposes == "machine"), finder)
    votes = _since_withdrawals(votes.rows(votes.purposes != "machine"), finder)
    is_listed, is_seen = votes.purposes == LISTED, votes.purposes == "seen"
    in_file, seen = (votes.rows(kind).inherited(finder)[0] for kind in (is_listed, is_seen))
    listed = _listed_labels(in_file, finder, covered)
    people, inherited = votes.rows(~is_listed & ~is_seen).inherited(
        finder, np.flatnonzero(listed != NOT_JUDGED)
    )
    batched = people.photos[people.is_batch]
    is_later = np.arange(len(people.photos)) > people.last_rows(people.is_batch, people.photos)
    drawn = people.photos[is_later & np.isin(people.purposes, SAMPLED)]
    people, batches, checks = _batches_apart(people.rows(people.purposes != "withdrawn"))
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
    handpicked = volunteered | _listed_positives(listed, latest)
    answers = _answers(ordinary, is_verdict, listed, corrected, left_alone)
    if (sizes := finder.stack_sizes) is not None:
        answers = replace(answers, dependent=_dependent(answers, handpicked, inherited, finder))
    return ConceptLabels(
        states,
        answered,
        listed,
        handpicked,
        answers,
        machines,
        frozenset(np.unique(people.purposes).tolist()),
        spotted,
        people.rows(is_decisive),
        _standing_boxes(with_all_crops, states),
        inherited,
        sizes,
        batches,
        checks.rows(~np.isin(checks.photos, inherited)),
        np.setdiff1d(batched, batches.photos),
        drawn,
    )


def _batches_apart(people: Votes) -> tuple[Votes, BatchRows, BatchRows]:
    """Return the answers, what stands of the batches, and the answers that check those.

    An audit draws a batch's photo for its tag and not for its score, so there it is a check too.
    """
    if not (is_batch := people.is_batch).any():
        return people, BatchRows(), BatchRows()
    rows, lots = np.arange(len(is_batch)), np.zeros(len(is_batch), dtype=int)
    lots[is_batch] = lots_of(people.purposes[is_batch], people.states[is_batch])
    is_sure = ~is_batch & (people.states != NOT_JUDGED) & ~people.denies_a_crop
    batched_at = people.last_rows(is_batch, people.photos)
    stands = (rows == batched_at) & (rows > people.last_rows(is_sure, people.photos))
    is_drawn = is_sure & np.isin(people.purposes, (CHECK, "audit"))
    is_drawn &= (batched_at >= 0) & (batched_at < rows)
    authors = np.array(people.names, dtype=object)[people.annotators]
    said = BatchRows(people.photos, people.states, lots[batched_at], authors)
    answers = replace(people, purposes=np.where(is_drawn, CHECK, people.purposes)).rows(~is_batch)
    is_last = rows == people.last_rows(is_drawn, people.photos)
    return answers, said.rows(stands), said.rows(is_last)


def _dependent(answers: Answers, handpicked: Bools, inherited: Ints, finder: PhotoFinder) -> Ints:
    """Of each stack one photo counts, and if it can be, that is one which was asked about."""
    is_own = ~handpicked
    is_own[inherited] = False
    asked = answers.counts() > 0
    known = asked | (answers.or_left_alone(answers.corrected) != NOT_JUDGED)
    return np.flatnonzero(known & ~one_per_stack(finder.stacks, asked & is_own, known & is_own))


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
    """The rows that no withdrawal has voided. What the user's own files say is changed there.

    The withdrawals themselves stay, as they also void what their photos had inherited.
    """
    # Withdrawals come first, so that no retraction can bring back what one of them has voided.
    for purpose in ("withdrawn", "retracted"):
        if len(voiding := np.flatnonzero(votes.purposes == purpose)):
            subjects = finder.firsts[votes.photos] * len(votes.names)
            subjects += votes.annotators if purpose == "retracted" else 0
            last = pd.Series(voiding, subjects[voiding]).groupby(level=0).max()
            is_later = np.arange(len(subjects)) >= last.reindex(subjects, fill_value=-1).to_numpy()
            votes = votes.rows(is_later | np.isin(votes.purposes, (LISTED, EXAMPLE, "withdrawn")))
    return votes.rows(votes.purposes != "retracted")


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
    """Corrections, examples and checks, unless their photos were asked about anyway."""
    picked = np.zeros(len(listed), dtype=bool)
    picked[reviews.photos[np.isin(reviews.purposes, (CORRECTION, EXAMPLE, CHECK))]] = True
    picked[answers.photos] = False
    return picked & (listed == NOT_JUDGED)


def _listed_positives(listed: States, latest: Votes) -> Bools:
    """The positives of each file or import that lists next to nothing else."""
    picked = listed == PRESENT if _lists_positives(listed) else np.zeros(len(listed), dtype=bool)
    imported = latest.rows(latest.purposes == "import")
    for annotator in np.unique(imported.annotators):
        theirs = imported.rows(imported.annotators == annotator)
        if _lists_positives(theirs.states):
            picked[theirs.photos[theirs.states == PRESENT]] = True
    return picked


def _lists_positives(states: States) -> bool:
    negatives, positives = (int(np.count_nonzero(states == s)) for s in (ABSENT, PRESENT))
    return negatives < min(positives, _FEWEST_NEGATIVES)


def _machine_answers(votes: Votes, finder: PhotoFinder) -> dict[str, Floats]:
    """Without a probability, yes counts as 1, no as 0, and unsure as a half."""
    votes = votes.inherited(finder)[0].with_own_names()
    plain = np.where(votes.states == NOT_JUDGED, 0.5, votes.states)
    stated = np.where(np.isnan(votes.probabilities), plain, votes.probabilities)
    said = np.full((len(votes.names), len(finder)), np.nan, dtype=np.float32)
    said[votes.annotators, votes.photos] = stated
    return dict(zip(votes.names, said, strict=True))
