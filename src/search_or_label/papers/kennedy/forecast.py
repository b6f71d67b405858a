"""From indicators to a gain with its interval, for a study in which nothing is fully labelled.

The indicators already estimate each AP, but each in its own biased way: tags flatter the model that
learned from them, and no free model shows what complete labels would add. Small logistic
regressions correct that. They were fitted on made-up concepts by benchmarks/verdict_fit.py.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit

from search_or_label.arrays import Floats
from search_or_label.models.evidence import FREE_MODELS
from search_or_label.papers.kennedy.indicators import NAME, PROBE

CHANCE = "chance"
"""Stands in for the free model of a concept that has none: a random order."""

INTERVAL = ["gain", "low", "high"]
"""The columns of a predicted gain and of its 80% interval."""

_ON_REAL_CONCEPTS = 1.5
"""Real tags and searches err in ways that made-up ones do not, and only labels show that."""

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Coefficients:
    """What was fitted for one kind of evidence."""

    centres: Weights
    """Each indicator's mean. A missing indicator is taken to be at its mean."""
    precision: Mapping[str, Weights]
    """For `annotation` and each free model, the weights that give the log-odds of its AP."""
    spread: Weights
    """The weights of `spread_terms` that give the log of the typical error."""
    interval: tuple[float, float]
    """The 10th and 90th percentiles of the error, in units of the typical one."""


def read_coefficients(learner: str) -> dict[str, Coefficients]:
    """Return a learner's coefficients for each kind of evidence."""
    shipped = json.loads(files(__package__).joinpath("coefficients.json").read_bytes())
    return TypeAdapter(dict[str, Coefficients]).validate_python(shipped[learner])


def forecast(indicators: pd.DataFrame, coefficients: Mapping[str, Coefficients]) -> pd.DataFrame:
    """Predict the gain over each free model that a concept has indicators of, and over `CHANCE`.

    Args:
        indicators: A row for each of one study's concepts: its `evidence`, and its `Indicators`.
        coefficients: From `read_coefficients`.

    Returns:
        The columns `concept, model, free_ap, gain, low, high`.
    """
    centres = {kind: fitted.centres for kind, fitted in coefficients.items()}
    terms = precision_terms(indicators, centres)
    parts = [pd.DataFrame(columns=["concept", "model", "free_ap", *INTERVAL])]
    for kind, rows in indicators.groupby("evidence"):
        fitted = coefficients[str(kind)]
        for model in (*FREE_MODELS, CHANCE):
            indicator = "prevalence" if model == CHANCE else model
            if indicator not in rows or (concepts := rows[indicator].dropna().index).empty:
                continue
            their_terms = terms.loc[concepts]
            labelled = expit(weigh(their_terms, fitted.precision["annotation"]))
            if model == CHANCE:
                free, least = expit(rows.loc[concepts, "prevalence"].to_numpy(float)), 0
            else:
                free, least = expit(weigh(their_terms, fitted.precision[model])), -1
            gain = np.maximum(labelled - free, least)
            spread = np.exp(weigh(spread_terms(their_terms, model, labelled, free), fitted.spread))
            if PROBE not in str(kind):
                spread *= _ON_REAL_CONCEPTS
            low, high = (np.clip(gain + spread * end, least, 1) for end in fitted.interval)
            columns = {"free_ap": free, "gain": gain, "low": low, "high": high}
            parts.append(pd.DataFrame({"concept": concepts, "model": model} | columns))
    return pd.concat(parts[1:] or parts, ignore_index=True)


def precision_terms(indicators: pd.DataFrame, centres: Mapping[str, Weights]) -> pd.DataFrame:
    """Centre the indicators, and add a `constant` and the level of the whole `study`.

    One concept's indicators cannot tell weak features from a poor source of examples. The other
    concepts can, since they share the features.
    """
    means = pd.DataFrame(centres).T.reindex(indicators["evidence"]).set_axis(indicators.index)
    terms = indicators.reindex(columns=means.columns).astype(float) - means
    levels = terms["combined"].groupby(indicators["evidence"] == NAME)
    # As if there were one more concept, of the usual level: a small study says little of its own.
    study = levels.transform("sum") / (levels.transform("count") + 1)
    return terms.assign(study=study, constant=1.0).fillna(0)


def spread_terms(terms: pd.DataFrame, model: str, labelled: Floats, free: Floats) -> pd.DataFrame:
    """The terms that predict the size of the error.

    An AP near 0 or 1 has little room for error, unlike a large gain or an odd concept.
    """
    return terms.reindex(columns=["constant", "examples"], fill_value=0).assign(
        labelled=np.log(labelled * (1 - labelled)),
        free=np.log(free * (1 - free)),
        gain=np.log(np.abs(labelled - free) + 0.02),
        unusual=np.abs(terms["combined"] - terms["study"]),
        tag=float(model == "tag"),
        zero_shot=float(model == "zero_shot"),
    )


def weigh(terms: pd.DataFrame, weights: Weights) -> Floats:
    return terms[list(weights)].to_numpy() @ np.array(list(weights.values()))
