"""Which related concepts must be decided together, and the tags that kinds bring their parents.

A keyword list has families of hundreds. Deciding one as a whole would make every answer about any
of its terms redo them all, and most need no more of each other than that a tag brings its parents.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED
from search_or_label.labels.answers import Answers
from search_or_label.labels.settling import ConceptLabels
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.thresholds import NOT_FOUND, Cut
from search_or_label.quality.weighing import Belief
from search_or_label.settings.relations import Relations


class Kinship:
    """A study's relations, as a tree.

    Attributes:
        exclusive: The concepts in whose family some exclude others. Those are decided as a whole.
    """

    def __init__(self, relations: Relations) -> None:
        self._relations = relations
        self._parents = {kind: parent for kind, parent in relations.parents}  # noqa: C416
        self._kinds = defaultdict[int, list[int]](list)
        for kind, parent in relations.parents:
            self._kinds[parent].append(kind)
        self.exclusive = {
            c for members in relations.exclusive for c in relations.family(members[0])
        }

    def kinds(self, concept: int) -> Sequence[int]:
        return self._kinds.get(concept, ())

    def above(self, concept: int) -> Iterator[int]:
        while concept in self._parents:
            yield (concept := self._parents[concept])

    def groups(
        self, answered: Iterable[int], is_bound: Callable[[int], bool]
    ) -> dict[int, tuple[list[int], Relations]]:
        """For each concept that is not decided alone: its group, and the relations within that.

        Of a family with an `answered` concept, the group has those for which `is_bound` holds.
        """
        groups: dict[int, tuple[list[int], Relations]] = {}
        done = set[int]()
        for concept in (*self.exclusive, *answered):
            if concept not in done:
                done.update(family := self._relations.family(concept))
                group = family if concept in self.exclusive else list(filter(is_bound, family))
                if len(group) > 1:
                    groups |= dict.fromkeys(group, (group, self._relations.among(group)))
        return groups


def with_kinds(parent: ConceptTags, kinds: Sequence[ConceptTags]) -> ConceptTags:
    """Add the tags of its kinds. Until it has answers of its own, those are as sure as theirs."""
    of_kinds = np.any([kind.tagged for kind in kinds], axis=0)
    photos = np.flatnonzero(of_kinds & (parent.overruling != ABSENT))
    tagged, belief = parent.tagged.copy(), parent.belief
    tagged[photos] = True
    if (belief.sampled == NOT_JUDGED).all():
        chance = belief.chance.copy()
        chance[photos] = np.max([tags.belief.chance[photos] for tags in (parent, *kinds)], axis=0)
        belief = replace(belief, chance=chance)
    return replace(parent, tagged=tagged, belief=belief)


def no_belief(photos: int) -> Belief:
    """That of a concept which is in no photo."""
    nothing = np.broadcast_to(np.float32(0), photos)
    return replace(Belief.of(Answers.none(photos), None), prior=nothing, chance=nothing)


def not_found(labels: ConceptLabels, belief: Belief) -> ConceptTags:
    """No tags and no scores, in arrays that take no memory."""
    scores, tagged = (np.broadcast_to(v, len(labels.states)) for v in (np.float32(np.nan), False))
    return ConceptTags(scores, labels, belief, Cut(np.inf, NOT_FOUND), labels.states, tagged)
