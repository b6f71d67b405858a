"""Greedy forward selection of predictors, as the paper does it and as it can be done honestly."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats
from search_or_label.papers.kennedy.predictors import category
from search_or_label.papers.kennedy.regression import (
    FEWEST_CONCEPTS,
    leave_one_out,
    predict_mean,
    predict_svr,
)

NESTED_PREDICTORS = 3
"""How many predictors nested selection keeps: about one for every five labelled concepts."""

MOST_CONCEPTS_COMPARED = 100
"""With more concepts than this, predictors are compared on an evenly spaced sample of them."""


@dataclass(frozen=True)
class Step:
    """The predictor that was added, and the leave-one-out result with all those added so far."""

    column: int
    mse: float
    predicted: Floats


def forward_selection(predictors: Floats, gains: Floats, most: int | None = None) -> list[Step]:
    """Add, one at a time, the column of `predictors` (n, p) that leaves the least error."""
    steps: list[Step] = []
    remaining = np.flatnonzero(~np.isnan(predictors).all(axis=0)).tolist()
    stride = math.ceil(len(gains) / MOST_CONCEPTS_COMPARED)

    def trial(column: int, stride: int = 1) -> Step:
        columns = [*(step.column for step in steps), column]
        predicted = leave_one_out(predict_svr, predictors[::stride, columns], gains[::stride])
        return Step(column, float(np.mean((predicted - gains[::stride]) ** 2)), predicted)

    while remaining and len(steps) != most:
        steps.append(trial(min(remaining, key=lambda column: trial(column, stride).mse)))
        remaining.remove(steps[-1].column)
    return steps


def predict_nested(predictors: Floats, gains: Floats, others: Floats) -> Floats:
    """Select predictors on the training concepts alone, then regress on them."""
    columns = [step.column for step in forward_selection(predictors, gains, NESTED_PREDICTORS)]
    return predict_svr(predictors[:, columns], gains, others[:, columns])


def paper_methods(predictors: Floats, gains: Floats, steps: list[Step]) -> dict[str, Floats]:
    """Leave-one-out predictions by each method, given the `forward_selection` on all concepts.

    `paper_oracle` chose its predictors on the very errors that it is judged by, as the paper's
    did. It shows what that is worth, and is never used for a decision.
    """
    mean = leave_one_out(predict_mean, predictors, gains)
    return {
        "mean": mean,
        "paper_all": leave_one_out(predict_svr, predictors, gains),
        "paper_oracle": min(steps, key=lambda step: step.mse).predicted if steps else mean,
        "paper_nested": leave_one_out(predict_nested, predictors, gains),
    }


def paper_experiment(
    predictors: pd.DataFrame, gains: "pd.Series[float]"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the selection table, and predictions. `actual` is NaN for an unlabelled concept."""
    if gains.count() < FEWEST_CONCEPTS:
        selection = pd.DataFrame(columns=["step", "category", "predictor", "mse", "delta_mse"])
        return selection, pd.DataFrame(columns=["concept", "method", "actual", "predicted"])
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
