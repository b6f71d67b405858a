"""The log of actions in words."""

from collections.abc import Callable, Sequence

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.labels.actions import Action, Said
from search_or_label.terminal import counted, enumerated

_MOST_NAMED = 3
_VERDICTS = {PRESENT: "shows", ABSENT: "does not show", NOT_JUDGED: "may show"}


def describe(action: Action, said: Sequence[Said], today: Callable[[str], str]) -> str:
    """`today` gives the name that a concept has now."""
    in_batch = [part for part in said if part.purpose == "batch"]
    photos = counted(_photos(in_batch), "photo")
    if action.kind == "vocabulary":
        terms = counted(action.details["terms"], "term")
        return f"Added the keyword list {action.details['after']}, with {terms}"
    if action.kind == "add" and in_batch:
        has = in_batch[0].state == PRESENT
        done = f"tagged {photos} with it" if has else f"took it off {photos}"
        return f"{_of_a_concept(action)}, and {done}"
    if action.kind in {"add", "edit", "remove"}:
        return _of_a_concept(action)
    concepts = _named([today(part.concept) for part in said])
    if in_batch:
        has = in_batch[0].state == PRESENT
        return f"Tagged {photos} with {concepts}" if has else f"Took {concepts} off {photos}"
    if action.kind == "import":
        what = "answer" if any(part.purpose == "machine" for part in said) else "label"
        return f"Imported {counted(_photos(said), what)}{(said and f' for {concepts}') or ''}"
    if action.kind in {"correction", "batch"}:
        return _of_a_correction(said, concepts)
    own = [part for part in said if part.task == said[0].task]
    if not own:
        return "Saved a page with nothing new"
    if own[0].mode == "tag":
        typed = _named([today(part.concept) for part in own if part.state == PRESENT])
        if own[0].amends:
            return f"Changed the keywords of {own[0].image}"
        return f"Tagged {own[0].image}: {typed or 'no keyword'}"
    if own[0].amends:
        return f"Changed {counted(_photos(own), 'mark')} on a page of {concepts}"
    marked = _photos([part for part in own if part.state == PRESENT])
    verb = "Reviewed" if action.kind == "review" else "Saved"
    return f"{verb} a page of {concepts}: {marked} of {_photos(own)} marked"


def _of_a_correction(said: Sequence[Said], concept: str) -> str:
    clicked = [part for part in said if part.purpose != "seen"]
    if not clicked:
        return (
            f"Looked through {counted(_photos(said), 'photo')}{(said and f' for {concept}') or ''}"
        )
    if _photos(clicked) > 1:
        return f"Corrected {counted(_photos(clicked), 'photo')} for {concept}"
    (part,) = clicked
    if part.purpose == "review":
        subject = f"a part of {part.image}" if part.is_boxed else part.image
        return f"Said that {subject} {_VERDICTS[part.state]} {concept}"
    return f"Took back the answer on {concept} for {part.image}"


def _of_a_concept(action: Action) -> str:
    before, after = (action.details.get(side, {}) for side in ("before", "after"))
    if kept := [addition["after"]["name"] for addition in action.details.get("kept", ())]:
        return f"Kept the suggestion{'s' if len(kept) > 1 else ''} {_named(kept)}"
    if action.kind == "add":
        return f"Added the concept {after['name']}"
    if action.kind == "remove":
        return f"Removed the concept {before['name']}"
    if "name" in after:
        return f"Renamed {before['name']} to {after['name']}"
    return f"Edited the concept {action.details['concept']}"


def _photos(said: Sequence[Said]) -> int:
    return sum(part.photos for part in said)


def _named(concepts: Sequence[str]) -> str:
    return enumerated(list(dict.fromkeys(concepts)), _MOST_NAMED) if concepts else ""
