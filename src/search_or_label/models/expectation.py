"""How common a concept seems from its name and its examples, before any answer can tell.

The shape of the scores cannot show that: some photos always stand out, even under a name that is
in none, and none stands out under a name that is in all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from search_or_label.arrays import PRESENT, Floats
from search_or_label.models.concept_model import in_spaces
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.models.fitted import FITTED
from search_or_label.models.from_names import match_of_pictures, read_name
from search_or_label.models.parts import HANDPICKED, REGIONAL, has_examples

_EVEN_ODDS_AT = 2.5
"""The match from which a name that fits most photos is likelier right than wrong."""
_NEARLY_ALL = 0.95
_NEAREST = 5
_TIMES_THE_SURE = 1.5
_TIMES_THE_HINTS = 3
"""Rough tags and machines are taken to know of at least one photo in so many."""


class Expectation(NamedTuple):
    """The default expects nothing in particular.

    Attributes:
        frequency: The share of the photos that should show it.
        most: The largest share that can.
        absence: The log-odds against its being in any photo.
        lead: The log-odds by which other concepts of the study turned out likelier than guessed.
        steepness: The log-odds that a standard deviation of the scores adds, if that is known.
    """

    frequency: float | None = None
    most: float = 1.0
    absence: float = 0.0
    lead: float = 0.0
    steepness: float | None = None


def expect(spaces: Sequence[Scores], scores: Scores, evidence: Evidence) -> Expectation | None:
    """From the parts in each space, and the `scores` of the models. None is for no opinion."""
    name, match = read_name(spaces), match_of_pictures(spaces)
    hinted = np.any([evidence.tagged, *(said > 0.5 for said in evidence.machines)], axis=0)
    if hinted.any():
        # The hints say that it is there, but a name that sees nothing cannot find many more.
        is_blind = name is not None and name.is_not_found
        return Expectation(most=min(_TIMES_THE_HINTS * hinted.mean(), 1)) if is_blind else None
    is_unnamed = name is None or name.is_not_found
    if is_unnamed and evidence.boxes.present.any() and (pointed := in_spaces(spaces, REGIONAL)):
        return Expectation(most=_near_examples(pointed[0], evidence))
    # A name that does not recognise the concept's own pictures cannot say that it is missing.
    if name is None or (match is not None and match < FITTED.names.present_from):
        has_any = has_examples(spaces) and "search" in scores
        return Expectation(most=_near_examples(scores["search"], evidence)) if has_any else None
    if name.fits_all:
        frequency = min(float(expit(name.usual - _EVEN_ODDS_AT)), _NEARLY_ALL, name.most)
        return Expectation(frequency, steepness=name.spread)
    if name.is_rare:
        return Expectation(most=_TIMES_THE_SURE * name.beyond_doubt, steepness=name.spread)
    most = min(name.near_the_best, name.most)
    return Expectation(None, most, 0 if _agree(spaces, evidence) else name.absence)


def _near_examples(search: Floats, evidence: Evidence) -> float:
    """The share of the photos that score nearly as high as those most like the examples."""
    others = search if evidence.handpicked is None else search[~evidence.handpicked]
    if not len(others):
        return 1.0
    nearest = np.sort(others)[-_NEAREST:].mean()
    return float(np.mean(search >= FITTED.handpicking.near_examples * nearest))


def _agree(spaces: Sequence[Scores], evidence: Evidence) -> bool:
    """Whether the handpicked positives resemble each other enough to lead to more."""
    if not (moves := in_spaces(spaces, HANDPICKED)):
        return False
    finds = evidence.handpicked_labels == PRESENT
    return bool(np.mean([move[finds].sum() for move in moves]) >= 1)
