"""Run the paper's experiment: predict each concept's gain over its search model."""

import numpy as np
import pandas as pd

from search_or_label.gain.predictors import category
from search_or_label.gain.regression import FEWEST_CONCEPTS
from search_or_label.gain.selection import forward_selection, paper_methods, predict_nested
from search_or_label.steps.concept_table import read_concept_table
from search_or_label.study import layout
from search_or_label.study.tables import read_csv, write_csv


def run() -> None:
    table = read_concept_table()
    predictors = read_csv(layout.PREDICTORS).set_index("concept").astype(float)
    gains = table["annotation"] - table["search"]
    predictions = pd.DataFrame(columns=["concept", "method", "actual", "predicted"])
    selection = pd.DataFrame(columns=["step", "category", "predictor", "mse", "delta_mse"])
    if gains.count() >= FEWEST_CONCEPTS:
        selection, predictions = _experiment(predictors, gains)
    write_csv(layout.GAIN_SELECTION, selection)
    write_csv(layout.PAPER_GAINS, predictions)


def _experiment(
    predictors: pd.DataFrame, gains: "pd.Series[float]"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the selection table, and predictions. `actual` is NaN for an unlabelled concept."""
    known, actual = predictors[gains.notna()], gains.dropna().to_numpy()
    steps = forward_selection(known.to_numpy(), actual)
    names = [predictors.columns[step.column] for step in steps]
    errors = [step.mse for step in steps]
    selection = pd.DataFrame(
        {
            "step": range(1, len(steps) + 1),
            "category": map(category, names),
            "predictor": names,
            "mse": errors,
            "delta_mse": np.diff([np.nan, *errors]),
        }
    )
    predictions = [
        pd.DataFrame(
            {"concept": known.index, "method": name, "actual": actual, "predicted": values}
        )
        for name, values in paper_methods(known.to_numpy(), actual, steps).items()
    ]
    # Only a concept with a search model has a gain over it, and only then is `overlap` known.
    if len(others := predictors[gains.isna() & predictors["overlap"].notna()]):
        predicted = predict_nested(known.to_numpy(), actual, others.to_numpy())
        predictions.append(
            pd.DataFrame(
                {"concept": others.index, "method": "paper_nested", "predicted": predicted}
            )
        )
    return selection, pd.concat(predictions)
