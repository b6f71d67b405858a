"""The constants that `benchmarks/fit_constants.py` fits on the panel, and keeps in fitted.json."""

from importlib.resources import files

from pydantic import BaseModel


class NameScale(BaseModel):
    """In the units of a match, as `from_names` defines it."""

    present_from: float
    """A name whose top lies below this is probably in no photo."""
    absence: float
    most_absence: float
    """The log-odds that each unit below it takes off, and their limit."""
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
    near_examples: float
    """A photo that shows what examples show has this share of the best other photos' score."""


class Fitted(BaseModel):
    names: NameScale
    handpicking: Handpicking


FITTED = Fitted.model_validate_json(files(__package__).joinpath("fitted.json").read_bytes())
