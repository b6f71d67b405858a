"""Fit the constants of `models/fitted.json` on the panel, and again without each of its fields.

Usage: python -m benchmarks.fit_constants

Those of `CANDIDATES` are tried one at a time, with all others at their middle values. A constant
leaves its middle value where another is clearly better in the mean over the fields.
"""

import json
from copy import deepcopy
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks import panel
from benchmarks.fields import FIELDS, HELD_OUT, MEANINGLESS, in_each_field, use_constants
from benchmarks.fit_courses import fit_learning, fit_sharing, record_states
from search_or_label.models.fitted import FITTED

_CLEARLY = 0.002
_FEW_ENOUGH = 0.0005
"""The share of the photos that an absent name may tag at no cost."""


def merit_of_names(field):
    """F1 with no labels, less what is tagged that should not be, plus what should."""
    row = panel.names(field)
    absent, meaningless, fitting = (
        np.nan_to_num(row[f"% tagged by {kind} names"] / 100)
        for kind in ("absent", "meaningless", "fitting")
    )
    return row["F1"] - 50 * max(absent - _FEW_ENOUGH, 0) - 0.1 * meaningless + 0.2 * fitting


def merit_of_corrections(field):
    """Their mean lead, less twice that of the concepts which they have harmed."""
    leads = panel.leads_of_corrections(field, in_order=False, sends_seen=False)
    return leads.mean() + 2 * leads.clip(upper=0).mean()


def merit_of_examples(field):
    return panel.f1_from_examples(field, MEANINGLESS)


CANDIDATES = {
    ("names", "present_from"): (merit_of_names, 6.0, 6.5, 7.0),
    ("names", "absence"): (merit_of_names, 1.5, 2.5, 3.5),
    ("names", "rival_from"): (merit_of_names, 9.0, 10.0, 11.0),
    ("names", "gap"): (merit_of_names, 2.0, 2.5, 3.0),
    ("names", "sure_from"): (merit_of_names, 11.5, 12.5, 13.5),
    ("names", "everywhere_from"): (merit_of_names, 3.4, 3.7, 4.0),
    ("names", "flat_within"): (merit_of_names, 3.0, 3.4, 3.8),
    ("handpicking", "reach"): (merit_of_corrections, 1.0, 1.5, 2.5),
    ("handpicking", "hold"): (merit_of_corrections, 3.0, 6.0, 12.0),
    ("handpicking", "near_examples"): (merit_of_examples, 0.3, 0.35, 0.45),
}


def middle_values():
    constants = FITTED.model_dump()
    for (section, name), (_, _, middle, _) in CANDIDATES.items():
        constants[section][name] = middle
    return constants


def try_candidates(field):
    """Return what each outer value gains over the middle one, and the field's states."""
    middle, gains = middle_values(), {}
    use_constants(middle)
    states = record_states(field)
    at_the_middle = {merit: merit(field) for merit in {row[0] for row in CANDIDATES.values()}}
    for (section, name), (merit, low, _, high) in CANDIDATES.items():
        for value in (low, high):
            tried = deepcopy(middle)
            tried[section][name] = value
            use_constants(tried)
            gains[section, name, value] = merit(field) - at_the_middle[merit]
    return gains, states


def fit(results):
    """From what `try_candidates` has found in some fields."""
    constants = middle_values()
    for (section, name), (_, low, middle, high) in CANDIDATES.items():
        merits = {
            value: np.mean([gains[section, name, value] for gains, _ in results])
            for value in (low, high)
        } | {middle: _CLEARLY}
        constants[section][name] = max(merits, key=merits.get)
    states = [state for _, recorded in results for state in recorded]
    fitted = {"sharing": fit_sharing(states), "learning": fit_learning(states)}
    return constants | {name: section.model_dump() for name, section in fitted.items()}


def main():
    results = in_each_field(try_candidates, FIELDS)
    held_out = {
        name: fit([result for other, result in results.items() if other != name]) for name in FIELDS
    }
    shipped = Path(str(files("search_or_label.models") / "fitted.json"))
    for path, content in ((HELD_OUT, held_out), (shipped, fit(list(results.values())))):
        path.write_text(json.dumps(content, indent=2) + "\n")
    print(shipped.read_text())


if __name__ == "__main__":
    main()
