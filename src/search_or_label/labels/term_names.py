"""Naming the terms of a keyword list, so that each keeps its own labels when the list is edited.

Labels go by names. So a term keeps all the names that it has had, and gets none under which
another was labelled: where the labelled bird `crane` has gone, the machine is `crane (Machines)`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import count

from search_or_label.formats.keyword_list import Term
from search_or_label.labels.identities import Identity
from search_or_label.settings.concepts import Concept, name_key, path_key, with_plurals

Marks = Callable[[tuple[str, ...], Sequence[str]], Iterable[Hashable]]
"""From the key of a term's path and its synonyms, what it may be recognised by."""


def name_terms(
    terms: Sequence[Term],
    entries: Sequence[Concept] = (),
    known: Sequence[Identity] = (),
    labelled: Collection[str] = (),
) -> list[list[str]]:
    """Return each term's names: its former ones, and last today's.

    Args:
        entries: The study's `concepts`.
        known: What the label store remembers, the latest first.
        labelled: The keys of the names under which there are labels.
    """
    choices = _choices_of_name(terms)
    placed_by_hand = {key for entry in entries if entry.path for key in entry.label_keys}
    was = _recognise(terms, known, placed_by_hand)
    owners = {key: identity for identity in known for key in identity.keys}
    in_use = {*labelled, *(key for entry in entries for key in entry.label_keys)}
    continued = {key for identity in was.values() for key in identity.keys}

    def is_a_concept_of_the_users(key: str) -> bool:
        """Such a concept becomes the new term of its name."""
        if (owner := owners.get(key)) is None:
            return True
        is_no_term = not owner.concept.path or not placed_by_hand.isdisjoint(owner.keys)
        return is_no_term and key not in continued

    def may_have(number: int, key: str) -> bool:
        if number in was and key in was[number].keys:
            return True
        is_free = in_use.isdisjoint(owners[key].keys if key in owners else [key])
        return is_free or (number not in was and is_a_concept_of_the_users(key))

    names, taken = {}, set[str]()
    # A keyword that is written `crane (Birds)` comes before a namesake that would be called so.
    for number in sorted(range(len(terms)), key=lambda n: choices[n][0] != terms[n].path[-1]):
        for name in _with_numbers(choices[number], terms[number]):
            key = name_key(name)
            if key not in taken and may_have(number, key):
                if number not in was and key in owners and is_a_concept_of_the_users(key):
                    was[number] = owners[key]
                    continued |= owners[key].keys
                names[number] = name
                taken.add(key)
                break
    had = [was[number].names if number in was else [] for number in range(len(terms))]
    return [
        [*(name for name in earlier if name_key(name) not in taken), names[number]]
        for number, earlier in enumerate(had)
    ]


def _choices_of_name(terms: Sequence[Term]) -> list[list[str]]:
    """Each term's word with ever more of the levels above it, from the first that is its alone."""
    keys = [path_key(term.path) for term in terms]
    sharing = Counter(key[start:] for key in keys for start in range(len(key)))
    return [
        [
            _qualified(term.path[start:])
            for start in reversed(range(len(key)))
            if start == 0 or sharing[key[start:]] == 1
        ]
        for term, key in zip(terms, keys, strict=True)
    ]


def _qualified(path: Sequence[str]) -> str:
    return f"{path[-1]} ({', '.join(path[:-1])})" if len(path) > 1 else path[-1]


def _with_numbers(choices: Sequence[str], term: Term) -> Iterator[str]:
    yield from choices
    yield from (f"{term.path[-1]} ({number})" for number in count(2))


def _recognise(
    terms: Sequence[Term], known: Sequence[Identity], placed_by_hand: set[str]
) -> dict[int, Identity]:
    """Find what each term was before, by its number. The surest signs come first.

    One that has been gone is known only at its old place: elsewhere, it may be a namesake.
    """
    listed_first = sorted((own for own in known if own.concept.path), key=lambda own: own.is_gone)
    by_path = {path_key(own.concept.path): own for own in reversed(listed_first)}
    keys = [path_key(term.path) for term in terms]
    was = {number: by_path.pop(key) for number, key in enumerate(keys) if key in by_path}
    new = {number: key for number, key in enumerate(keys) if number not in was}
    missing = {
        key: own
        for key, own in by_path.items()
        if not own.is_gone and placed_by_hand.isdisjoint(own.keys)
    }
    for marks_of in _SIGNS:
        marked = defaultdict(list)
        for key in missing:
            for mark in marks_of(key, ()):
                marked[mark].append(key)
        likes = {
            number: {old for mark in marks_of(key, terms[number].synonyms) for old in marked[mark]}
            for number, key in new.items()
        }
        claims = Counter(old for olds in likes.values() for old in olds)
        for number, olds in likes.items():
            if len(olds) == 1 and claims[old := olds.pop()] == 1:
                was[number] = missing.pop(old)
                del new[number]
    return was


_SIGNS: Sequence[Marks] = (
    # At the same place, in the plural or with the old word as a synonym.
    lambda path, _: [(path[:-1], form) for form in with_plurals(path[-1])],
    lambda path, synonyms: [(path[:-1], word) for word in (path[-1], *map(name_key, synonyms))],
    # Moved, or below a level that was renamed. Namesakes are told apart by the levels that stay.
    lambda path, _: [(level, path[-1]) for level in path[-2:-1]],
    lambda path, _: [(level, path[-1]) for level in path[:-1]],
    lambda path, _: [path[-1]],
    # The whole list has gone into the plural. Below another level, `glasses` are not `glass`.
    lambda path, _: [
        (level, form)
        for above in path[-2:-1]
        for level in with_plurals(above)
        for form in with_plurals(path[-1])
    ],
)
