"""From the labels file and the store's record to one label for each of today's photos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.labels.answers import LABELS_FILE, Answers
from search_or_label.labels.records import MachineVotes, Votes
from search_or_label.labels.store import LabelStore
from search_or_label.library.finder import PhotoFinder
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations

_FEWEST_NEGATIVES = 5


@dataclass(frozen=True)
class Settled:
    """What people have said of one concept, as arrays over today's photos."""

    labels: States
    """A review outranks the store's majority, and that the file. A tie is not judged."""
    answered: Bools
    """Somebody has looked, even if they were unsure; or the label follows from another."""
    file_labels: States
    answers: Answers
    unsampled: Bools
    """Labels that were listed for being positive, or follow from another: no sample of anything."""

    @cached_property
    def implied(self) -> Bools:
        return self.answers.rows(self.answers.implied).counts() > 0

    @cached_property
    def disputed(self) -> Bools:
        answers = self.answers
        return answers.saying(True) & answers.saying(False) & (answers.corrected == NOT_JUDGED)


@dataclass(frozen=True)
class HumanLabels:
    """The content of a concept's plan file: the labels file's lists, and the store's votes.

    The plan is written before renamed photos are decoded, so it holds the votes as they were cast.
    Each job settles them against the catalogue.
    """

    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)
    complete: bool = False
    """Whether the other photos that `labels_complete` covers are absent."""
    votes: Votes = field(default_factory=Votes)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        fields: dict[str, Any] = content | {"votes": Votes(**content.get("votes", {}))}
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"votes": vars(self.votes)}

    def for_learning(self) -> Self:
        """Leave out an audit's answers until other labels follow: new scores would void it."""
        purposes = self.votes.purposes
        kept = len(purposes) - sum(1 for _ in takewhile("audit".__eq__, reversed(purposes)))
        return replace(self, votes=Votes(*(own[:kept] for own in vars(self.votes).values())))

    @property
    def has_chosen_photos(self) -> bool:
        """Whether a policy picked some of the photos."""
        return not {"probe", "model", "complete"}.isdisjoint(self.votes.purposes)

    @property
    def has_ranked_photos(self) -> bool:
        """Whether `--goal model` picked some. `--goal complete` finishes photos in random order."""
        return not {"probe", "model"}.isdisjoint(self.votes.purposes)

    def settle(self, finder: PhotoFinder, covered: Bools) -> Settled:
        """`covered` marks the photos that `labels_complete` is about."""
        in_file = np.full(len(finder), NOT_JUDGED, dtype=np.int8)
        if self.complete:
            in_file[finder.with_copies(covered)] = ABSENT
        rows = {NOT_JUDGED: self.unsure, ABSENT: self.absent, PRESENT: self.present}
        masks = {state: finder.mask(images) for state, images in rows.items()}
        # A row holds for the photo's copies too, unless they have rows of their own.
        for state, mask in masks.items():
            in_file[finder.with_copies(mask)] = state
        for state, mask in masks.items():
            in_file[mask] = state
        unsure = finder.with_copies(masks[NOT_JUDGED])

        votes = _Cast.of(self.votes, finder)
        reviews = votes.rows(votes.purposes == "review")
        own = votes.rows(votes.purposes != "review")
        latest = own.rows(own.is_latest())
        lead = np.bincount(latest.photos, np.take([0, -1, 1], latest.states + 1), len(finder))
        voted = np.bincount(votes.photos, minlength=len(finder)) > 0
        labels = np.select([lead > 0, lead < 0, voted], [PRESENT, ABSENT, NOT_JUDGED], in_file)
        corrected = np.full(len(finder), NOT_JUDGED, dtype=np.int8)
        labels[reviews.photos] = corrected[reviews.photos] = reviews.states

        # An import replaces its annotator's earlier answers, and "unsure" takes them back.
        withdrawn = latest.rows(latest.states == NOT_JUDGED).pairs()
        heard = own.rows(
            (own.is_latest() | (own.purposes != "import")) & ~np.isin(own.pairs(), withdrawn)
        )
        heard = heard.rows(heard.states != NOT_JUDGED)
        flags = heard.states == PRESENT, np.zeros(len(heard.photos), dtype=bool)
        answers = Answers(heard.photos, heard.annotators, *flags, votes.names, corrected)
        if len(listed := np.flatnonzero(in_file != NOT_JUDGED)):
            answers = answers.plus(LABELS_FILE, listed, in_file[listed] == PRESENT)

        picked = (in_file == PRESENT) & _lists_positives(in_file)
        imported = latest.rows(latest.purposes == "import")
        for annotator in np.unique(imported.annotators):
            one = imported.rows(imported.annotators == annotator)
            picked[one.photos[one.states == PRESENT]] |= _lists_positives(one.states)
        answered = voted | unsure | (in_file != NOT_JUDGED)
        return Settled(
            labels.astype(np.int8), answered, in_file, answers, picked & (labels == PRESENT)
        )


def settle_together(
    settled: Sequence[Settled], relations: Relations
) -> tuple[list[Settled], Bools]:
    """Let each concept's labels settle those that follow from them.

    Also returns (members, photos): the labels that contradict each other, and are not judged now.
    """
    together = list(settled)
    if not len(relations.members):
        return together, np.zeros((0, 0), dtype=bool)
    members = [settled[concept] for concept in relations.members]
    # A review outranks what contradicts it in another concept too.
    corrected, _ = relations.close(np.array([own.answers.corrected for own in members]))
    said = np.array([own.labels for own in members])
    closed, clashing = relations.close(np.where(corrected == NOT_JUDGED, said, corrected))
    for concept, own, labels, certain in zip(
        relations.members, members, closed, corrected, strict=True
    ):
        implied = (labels != NOT_JUDGED) & (own.answers.counts() == 0)
        answers = own.answers.plus(
            "", np.flatnonzero(implied), labels[implied] == PRESENT, implied=True
        )
        together[concept] = replace(
            own,
            labels=labels,
            answered=own.answered | (labels != NOT_JUDGED),
            answers=replace(answers, corrected=certain),
            unsampled=own.unsampled | implied,
        )
    return together, clashing & (said != NOT_JUDGED)


class _Cast(NamedTuple):
    """Votes on today's photos, oldest first. One about a picture counts for each of its copies."""

    photos: Ints
    annotators: Ints
    states: Ints
    purposes: NDArray[np.str_]
    names: list[str]

    @classmethod
    def of(cls, votes: Votes, finder: PhotoFinder) -> Self:
        located = [
            finder.copies_of(places[0]) if places and purpose == "review" else places
            for places, purpose in zip(finder.locate(votes), votes.purposes, strict=True)
        ]
        rows = np.repeat(np.arange(len(located)), np.array(list(map(len, located)), dtype=int))
        # Ann and ann are one person, who goes by the spelling that sorts first.
        names = {name.casefold(): name for name in sorted(set(votes.annotators), reverse=True)}
        people = [names[name.casefold()] for name in votes.annotators]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(people))}
        annotators = np.array([numbers[name] for name in people], dtype=int)
        columns = annotators, np.array(votes.states, dtype=int), np.array(votes.purposes, dtype=str)
        photos = np.array([place for places in located for place in places], dtype=int)
        return cls(photos, columns[0][rows], columns[1][rows], columns[2][rows], list(numbers))

    def rows(self, kept: Bools) -> "_Cast":
        return _Cast(
            self.photos[kept],
            self.annotators[kept],
            self.states[kept],
            self.purposes[kept],
            self.names,
        )

    def pairs(self) -> Ints:
        return self.photos * len(self.names) + self.annotators

    def is_latest(self) -> Bools:
        """Whether that person said nothing later about that photo."""
        latest = np.zeros(len(self.photos), dtype=bool)
        latest[::-1][np.unique(self.pairs()[::-1], return_index=True)[1]] = True
        return latest


def _lists_positives(states: Ints) -> bool:
    return bool((states == ABSENT).sum() < min((states == PRESENT).sum(), _FEWEST_NEGATIVES))


def machine_evidence(votes: MachineVotes, finder: PhotoFinder) -> dict[str, Floats]:
    """Return each machine's latest probability for each photo, and NaN where it gave none."""
    said: dict[str, Floats] = defaultdict(lambda: np.full(len(finder), np.nan, dtype=np.float32))
    for places, machine, probability in zip(
        finder.locate(votes), votes.machines, votes.probabilities, strict=True
    ):
        said[machine][list(places)] = probability
    return dict(sorted(said.items()))


def read_votes(
    store: LabelStore, concepts: Sequence[Concept], relations: Relations, concept: int
) -> Votes:
    rivals = {other for own in relations.one_of if concept in own for other in own} - {concept}
    names = {key for rival in rivals for key in concepts[rival].label_keys}
    return store.votes(concepts[concept].label_keys, names)


def contradiction_notice(
    clashing: Bools, concepts: Sequence[str], images: Sequence[str]
) -> list[str]:
    """Name the first of the contradictions that `settle_together` found."""
    photos = np.flatnonzero(clashing.any(axis=0))
    return [
        f"The labels of {len(photos):,} photos do not fit `parent`, `one_of` or `at_most_one_of`, "
        f"such as those for {', '.join(np.compress(clashing[:, photo], concepts)):.200} in "
        f"'{images[photo]}'. Until a review settles them, they are left out of the labels."
        for photo in photos[:1]
    ]
