"""The constants that `benchmarks/fit_constants.py` fits on the panel, and keeps in fitted.json."""

from importlib.resources import files

from pydantic import BaseModel


class NameScale(BaseModel):
    """In the units of a match, as `from_names` defines it."""

    present_from: float
    """A name whose top lies below this is probably in no photo."""
    absence: float
    """The log-odds that each unit below it takes off."""
    rival_from: float
    """From here on, a name's match counts against the other names."""
    gap: float
    sure_from: float
    """A name's photos lie within `gap` of its best, and further if that is below `sure_from`."""
    everywhere_from: float
    flat_within: float
    """The median, and its distance from the top, of a name that fits every photo."""


class Handpicking(BaseModel):
    reach: float
    """The log-odds by which a handpicked photo moves the score of its exact likeness."""
    hold: float
    """What the best photos together weigh against each wrong find."""
    near_examples: float
    """A photo that shows what examples show has this share of the best other photos' score."""


class Sharing(BaseModel):
    """Standard deviations, in log-odds, of how far the guess from a name is off."""

    within_a_study: float
    between_studies: float


class Learning(BaseModel):
    """What answers add to a concept's F1."""

    put_right: float
    """The share of the errors which the chances foretell that they really put right."""
    learnable: float
    """The share of its errors that a model can unlearn."""
    half_learnt: float
    half_found: float
    """The first answers, and the finds among them, that each bring half of that."""


class Fitted(BaseModel):
    sharing: Sharing
    learning: Learning
    names: NameScale
    handpicking: Handpicking


FITTED = Fitted.model_validate_json(files(__package__).joinpath("fitted.json").read_bytes())
