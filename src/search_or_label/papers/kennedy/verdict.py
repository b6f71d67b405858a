"""Each concept's best free model, and the gain over it, from all the evidence in a study."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from search_or_label.papers.kennedy.correction import correct
from search_or_label.papers.kennedy.forecast import CHANCE, INTERVAL, Coefficients, forecast
from search_or_label.papers.kennedy.indicators import NAME, PROBE, TAGS_AND_PROBE

NO_BASIS = "no basis for a verdict yet"

_PREFERENCE = ("zero_shot", "tag", "search", CHANCE)
"""The order in which the free models are trusted when nothing tells them apart."""

_NAME_HEAD_START = 0.15
"""When two models disagree, that does not say which is wrong. Without tags or labels to settle it,
the search model must seem this much better than the zero-shot one, as a rule the stronger."""


def predict_gains(
    indicators: pd.DataFrame,
    models: Mapping[str, Collection[str]],
    predictors: pd.DataFrame,
    true_ap: pd.DataFrame,
    coefficients: Mapping[str, Coefficients],
) -> pd.DataFrame:
    """Return `model, free_ap, gain, low, high, basis` by concept. No row uses its own `true_ap`.

    Args:
        indicators: Each concept's kind of `evidence`, and its `Indicators`.
        models: The free models that each concept has and that labelling is to be compared with.
            For a concept with none, `model` is missing and the gain is over a random order.
        predictors: The paper's predictors, by concept.
        true_ap: The AP of `annotation` and of each free model, for the fully labelled concepts.
        coefficients: Those of the study's learner.
    """
    forecasts = forecast(indicators, coefficients)
    options = pd.concat(
        _option(
            model,
            indicators[[model in (models[concept] or [CHANCE]) for concept in indicators.index]],
            forecasts[forecasts["model"] == model].set_index("concept"),
            predictors,
            true_ap,
        )
        for model in _PREFERENCE
    )
    unsettled = (options["evidence"] == NAME) & (options["trained_on"] == 0)
    # A name that finds little may only be a poor name, for what a few labels would teach at once.
    options["high"] = np.where(
        unsettled, np.fmax(options["high"], 1 - options["free_ap"]), options["high"]
    )
    handicap = _NAME_HEAD_START * (unsettled & (options["model"] == "search"))
    # The best free model is the one that leaves labelling the least to add.
    ranked = options.iloc[np.argsort((options["gain"] + handicap).to_numpy(), kind="stable")]
    chosen = ranked[~ranked.index.duplicated()].reindex(indicators.index)
    return chosen[["model", "free_ap", *INTERVAL, "basis"]].assign(
        model=chosen["model"].where(chosen["model"] != CHANCE)
    )


def _option(
    model: str,
    indicators: pd.DataFrame,
    forecasts: pd.DataFrame,
    predictors: pd.DataFrame,
    true_ap: pd.DataFrame,
) -> pd.DataFrame:
    """The gain over one model, for the concepts in `indicators`."""
    option = forecasts.reindex(indicators.index)[["free_ap", *INTERVAL]].astype(float)
    evidence = indicators["evidence"].astype("str").where(option["gain"].notna())
    trained_on = np.zeros(len(indicators), dtype=np.int64)
    if model in true_ap:
        # Labelled concepts show how forecasts from tags err, which is not how a probe's do.
        unprobed = ~evidence.isin([PROBE, TAGS_AND_PROBE]).to_numpy()
        known = [option, indicators.drop(columns="evidence"), predictors.reindex(indicators.index)]
        actual = (true_ap["annotation"] - true_ap[model]).reindex(indicators.index)
        corrected = correct(
            option[INTERVAL].to_numpy()[unprobed],
            np.column_stack([table.to_numpy(float) for table in known])[unprobed],
            actual.to_numpy(float)[unprobed],
        )
        option.loc[unprobed, INTERVAL] = corrected.intervals
        trained_on[unprobed] = corrected.trained_on
    basis = list(map(_basis, evidence.fillna(""), trained_on.tolist()))
    return option.assign(model=model, evidence=evidence, trained_on=trained_on, basis=basis)


def _basis(evidence: str, trained_on: int) -> str:
    sources = [evidence, f"{trained_on} labelled concepts" if trained_on else ""]
    return " and ".join(filter(None, sources)) or NO_BASIS
