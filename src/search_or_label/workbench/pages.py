"""A task's page beside what stands now: what it shows, and what saving it says.

A page may be saved long after it was shown, and again later. Only what the person has changed on
it is their new word, so that what they left alone cannot undo a later answer.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import BadRequestError
from search_or_label.labels.answers import LABELS_FILE
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.records import BATCH, FOR_STACKS, SAMPLED, Effort, Judgement, Question
from search_or_label.labels.settling import ConceptLabels
from search_or_label.labels.stacks import stack_mates
from search_or_label.labels.store import LabelStore
from search_or_label.library.boxes import Box
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.library import Photo
from search_or_label.settings.concepts import BACKGROUND, name_key
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.bodies import Submission
from search_or_label.workbench.desk import Draft, MarkLists

LONGEST_KEYWORD = 100

Marks = dict[str, int]
"""The state of each item that is not absent. Items are photos' ids, or in tagging keywords."""
Boxes = Mapping[str, Box]
"""By photo id, the part that a mark, or the lack of one, is about."""


class Saving(NamedTuple):
    """What saving a page adds to the label store."""

    judgements: list[Judgement]
    corrections: list[Judgement]
    """Those of them that overrule what the person saw, which a plain answer would not."""
    effort: Effort


class Page:
    """One task at one moment.

    Attributes:
        standing: Its answer, if one stands.
    """

    def __init__(self, question: Question, snapshot: Snapshot, store: LabelStore) -> None:
        self.question, self._snapshot, self._store = question, snapshot, store
        self.standing = store.standing_answer(question.id)
        self._is_tagging = question.mode == "tag"
        self._photos = {photo.image: photo for photo in question.photos}
        # A concept that has been renamed since stays one item, under the task's name for it.
        self._spellings = {self._identity(name): name for name in question.concepts}

    @property
    def version(self) -> int:
        return self.standing.version if self.standing else 0

    @cached_property
    def as_left(self) -> Marks:
        """Those of the answer that stands, or else those that the task was posed with."""
        if self.standing:
            return self._marks_in(self.standing.judgements)
        return self.marks(MarkLists(present=self.question.present, unsure=self.question.unsure))

    @cached_property
    def known(self) -> Marks:
        """What the page shows before it is touched."""
        return _marked(self.as_left | self._labels_shown)

    @cached_property
    def boxes(self) -> Boxes:
        """Those of the answer that stands."""
        return self._boxes_in(self.standing.judgements if self.standing else ())

    @cached_property
    def stacks(self) -> dict[str, list[str]]:
        """For each photo whose answer also counts for other shots of its burst: it, and those."""
        question, library, cells = self.question, self._snapshot.library, list(self._cells.values())
        if question.purpose not in FOR_STACKS or not cells:
            return {}
        photos, finder = np.unique([photo for _, photo in cells]), library.finder
        places, mates = stack_mates(photos, finder.stacks)
        shown = photos[places]
        is_for = ~finder.repeats[mates] & (mates != finder.firsts[shown]) & library.described[mates]
        if not self._is_tagging and question.purpose != "machine":
            labels = self._snapshot.labels[cells[0][0]]
            is_for &= ~labels.asked[mates]
            if question.purpose == "review":
                is_for &= ~np.isin(shown, labels.singled_out)
        stacks: dict[str, list[str]] = {}
        for image, mate in zip(
            library.images[shown[is_for]], library.images[mates[is_for]], strict=True
        ):
            stacks.setdefault(image, [image]).append(mate)
        return stacks

    def opening(self, draft: Draft | None) -> Marks | None:
        """The marks to go on from: the changes in a draft, on what is known now."""
        if draft is None or draft.version != self.version:
            return self.known if self.standing else None
        marks, shown = self.marks(draft), self.marks(draft.shown) if draft.shown else self.known
        return _marked(self.known | _changes(shown, marks))

    def reopened(self, undone: Sequence[Judgement]) -> Draft:
        """The marks of an answer that has been taken back, but where a later answer stands."""
        marks = _changes(self.known, self._marks_in(undone))
        kept = {item: state for item, state in marks.items() if item not in self._answered_since}
        return self.draft(_marked(self.known | kept), self.known, boxes=self._boxes_in(undone))

    def draft(
        self, marks: Marks, shown: Marks, seconds: float = 0, boxes: Boxes | None = None
    ) -> Draft:
        return Draft(
            **dict(self.listed(marks)),
            annotator=self.question.annotator,
            seconds=seconds,
            version=self.version,
            shown=self.listed(shown),
            boxes=dict(boxes or {}),
        )

    def saving(self, marks: Marks, shown: Marks, seconds: float, boxes: Boxes) -> Saving:
        """Whatever the task asks about and `marks` leave out is absent."""
        changed, labels = _changes(shown, marks), self._labels_shown
        # A new box is news even where the mark stays.
        moved = [item for item in marks if boxes.get(item) not in (None, self.boxes.get(item))]
        said = {item: PRESENT for item in moved if marks[item] == PRESENT} | changed
        if not self.standing:
            asked = self.question.concepts if self._is_tagging else list(self._photos)
            # A review or a sample vouches for every mark, but elsewhere a colleague's stays theirs.
            vouches = self.question.purpose in {"review", "machine", *SAMPLED}
            theirs = set() if vouches else self._answered_since
            said = {
                item: state
                for item, state in (dict.fromkeys(asked, ABSENT) | marks).items()
                if item in changed or (labels.get(item, state) == state and item not in theirs)
            }
        overruling = {
            item: state for item, state in changed.items() if self._overrules(item, state)
        }
        if self._is_tagging:
            effort = Effort(seconds, len(marks.keys() - {*shown, *self._implied(marks)}))
        else:
            effort = Effort(seconds, len(marks), len(self._photos) - len(marks))
        return Saving(self._judgements(said, boxes), self._judgements(overruling, boxes), effort)

    def marks(self, lists: MarkLists) -> Marks:
        """Whoever types "dog" has not denied "animal" by leaving it out."""
        states = dict.fromkeys(lists.present, PRESENT) | dict.fromkeys(lists.unsure, NOT_JUDGED)
        if not self._is_tagging:
            if strays := states.keys() - self._photos.keys():
                raise BadRequestError(f"'{min(strays)[:200]}' is not one of this task's photos.")
            return states
        marks = {self._spelt(keyword): state for keyword, state in states.items()}
        return marks | self._implied(marks)

    def boxes_in(self, submission: Submission) -> Boxes:
        if strays := submission.boxes.keys() - (() if self._is_tagging else self._photos.keys()):
            raise BadRequestError(f"'{min(strays):.200}' has a box, but is no photo of this grid.")
        unmarked = submission.boxes.keys() - {*submission.present, *submission.unsure}
        if unmarked and self.question.purpose != "model":
            raise BadRequestError("A no on this page is about the whole photo, and takes no box.")
        return {image: given.box for image, given in submission.boxes.items()}

    def _boxes_in(self, judgements: Sequence[Judgement]) -> Boxes:
        """Any but a no without a box may have been said of the crop."""
        last, crops = {said.photo.image: said for said in judgements}, self.question.crops
        boxes = {
            image: said.box or (None if said.state == ABSENT else crops.get(image))
            for image, said in last.items()
        }
        return {image: box for image, box in boxes.items() if box}

    def _marks_in(self, judgements: Sequence[Judgement]) -> Marks:
        return _marked(
            {
                self._spelt(concept) if self._is_tagging else photo.image: state
                for photo, concept, state, *_ in judgements
            }
        )

    def listed(self, marks: Marks) -> MarkLists:
        """With today's names."""
        named = {self.today(item) if self._is_tagging else item: marks[item] for item in marks}
        present, unsure = ([i for i in named if named[i] == s] for s in (PRESENT, NOT_JUDGED))
        return MarkLists(present=present, unsure=unsure)

    def today(self, name: str) -> str:
        number = self._identity(name)
        return self._snapshot.concepts[number].name if isinstance(number, int) else name

    @cached_property
    def _labels_shown(self) -> dict[str, int]:
        """The label of each item that shows one. A new page shows none, so as not to lead."""
        question = self.question
        if question.purpose == "machine":
            return {}
        if self.standing or question.purpose == "review":
            items = list(self._cells)
        else:
            items = [*question.present, *question.unsure, *self._answered_since]
        cells = {item: self._cells[item] for item in items if item in self._cells}
        return {
            item: int(self._snapshot.labels[concept].presumed[photo])
            for item, (concept, photo) in cells.items()
            if self._snapshot.labels[concept].answered[photo] or self._was_asked(item)
        }

    @cached_property
    def _answered_since(self) -> set[str]:
        """The items on which others have spoken since this task was first answered."""
        if not (first := self._store.first_answer(self.question.id)):
            return set()
        answers = self._snapshot.answers
        is_a_look = ~answers["purpose"].isin(["machine", "seen", BATCH])
        later = answers[(answers["answer"] > first) & is_a_look]
        spoken_on = set(zip(later["concept"], later["photo"], strict=True))
        return {
            item
            for item, (concept, photo) in self._cells.items()
            if (concept, photo) in spoken_on and self._snapshot.labels[concept].answered[photo]
        }

    @cached_property
    def _cells(self) -> dict[str, tuple[int, int]]:
        """The numbers of each item's concept and photo, unless either is gone."""
        snapshot, items = self._snapshot, list(self._photos)
        if self._is_tagging:
            items = [self._spelt(concept.name) for concept in snapshot.concepts]
        number, find = snapshot.collection.placer.concept_number, snapshot.library.finder.find
        cells = {}
        for item in items:
            photo, name = self._subject(item)
            if number(name) != NO_CONCEPT and find(*photo) != NO_PHOTO:
                cells[item] = number(name), find(*photo)
        return cells

    def _overrules(self, item: str, state: int) -> bool:
        """Whether a changed mark goes against a label that it saw, or against its author's own."""
        if self.question.purpose in {"review", "machine"} or item not in self._cells:
            return False
        concept, photo = self._cells[item]
        labels, author = self._snapshot.labels[concept], self.question.annotator.casefold()
        if labels.states[photo] == state:
            return False
        reviewer = (labels.last_reviewer(photo) or "").casefold()
        if item not in self._labels_shown:
            return reviewer == author
        is_reviewed = bool(reviewer) or labels.answers.corrected[photo] != NOT_JUDGED
        return is_reviewed or bool(_voters(labels, photo) - {author, LABELS_FILE})

    def _implied(self, marks: Marks) -> Marks:
        """The parents that the marked keywords bring with them."""
        concepts, implied = self._snapshot.concepts, {}
        if not len(self._snapshot.collection.relations.members):
            return {}
        ancestors = self._snapshot.collection.relations.ancestors(len(concepts))
        for state in (NOT_JUDGED, PRESENT):
            for number in (self._identity(item) for item in marks if marks[item] == state):
                for parent in np.flatnonzero(ancestors[number]) if isinstance(number, int) else ():
                    implied[self._spelt(concepts[parent].name)] = state
        return {item: state for item, state in implied.items() if marks.get(item) != PRESENT}

    def _was_asked(self, item: str) -> bool:
        return not self._is_tagging or item in self.question.concepts

    def _subject(self, item: str) -> tuple[Photo, str]:
        if self._is_tagging:
            return self.question.photos[0], item
        return self._photos[item], self.question.concepts[0]

    def _judgements(self, states: Mapping[str, int], boxes: Boxes) -> list[Judgement]:
        def box_of(item: str, state: int) -> Box | None:
            box = boxes.get(item)
            # A yes to a crop has pointed at nothing.
            is_drawn = state == PRESENT and box != self.question.crops.get(item)
            return box if is_drawn or state == ABSENT else None

        return [
            Judgement(*self._subject(item), state, box=box_of(item, state))
            for item, state in states.items()
        ]

    def _identity(self, name: str) -> int | str:
        number = self._snapshot.collection.placer.concept_number(name)
        return name_key(name) if number == NO_CONCEPT else number

    def _spelt(self, keyword: str) -> str:
        if (identity := self._identity(keyword)) not in self._spellings:
            keyword = " ".join(self.today(keyword).split())
            if not 0 < len(keyword) <= LONGEST_KEYWORD or name_key(keyword) == BACKGROUND:
                raise BadRequestError(
                    f"A keyword has 1 to {LONGEST_KEYWORD} characters, and is not '{BACKGROUND}'."
                )
            self._spellings[identity] = keyword
        return self._spellings[identity]


def _changes(before: Marks, after: Marks) -> dict[str, int]:
    states = dict.fromkeys(before, ABSENT) | after
    return {item: state for item, state in states.items() if before.get(item, ABSENT) != state}


def _marked(states: Mapping[str, int]) -> Marks:
    return {item: state for item, state in states.items() if state != ABSENT}


def _voters(labels: ConceptLabels, photo: int) -> set[str]:
    answers = labels.answers
    own = (answers.photos == photo) & ~answers.implied
    return {answers.names[number].casefold() for number in answers.annotators[own]}
