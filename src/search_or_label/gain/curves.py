"""Mean average precision against labelling time, as whole concepts are labelled one by one."""

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats


def labelling_curves(
    free_ap: Floats, gains: Floats, predicted: Floats, hours: Floats
) -> pd.DataFrame:
    """Return the rows of gain/curve.csv, from four arrays with one entry a concept.

    The random order is the exact mean over all orders, which is a straight line.
    """
    by_prediction, by_truth = (np.argsort(-values, kind="stable") for values in (predicted, gains))
    increments = {
        "predicted": (gains[by_prediction], hours[by_prediction]),
        "random": (np.full_like(gains, gains.mean()), np.full_like(hours, hours.mean())),
        "oracle": (gains[by_truth], hours[by_truth]),
    }
    curves = [
        pd.DataFrame(
            {
                "order": order,
                "concepts_labelled": np.arange(len(gains) + 1),
                "hours": np.cumsum([0, *spent]),
                "map": free_ap.mean() + np.cumsum([0, *gained]) / len(gains),
            }
        )
        for order, (gained, spent) in increments.items()
    ]
    return pd.concat(curves, ignore_index=True)
