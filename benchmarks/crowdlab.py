"""cleanlab's side of `crowds`, which runs it in its own environment and in the study's folder."""

import sys

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale


def main():
    features, answers = pd.read_csv("features.csv", index_col=0), pd.read_csv("answers.csv")
    answers["number"], classes = pd.factorize(answers["concept"], sort=True)
    votes = answers.pivot(index="image", columns="annotator", values="number").loc[features.index]
    given = get_majority_vote_label(votes) if votes.shape[1] > 1 else votes.iloc[:, 0].to_numpy()
    models = (LogisticRegression(C=c, max_iter=300) for c in (3e-4, 1e-3, 3e-3, 1e-2))
    fits = (cross_val_predict(m, scale(features), given, method="predict_proba") for m in models)
    chances = min(fits, key=lambda fit: log_loss(given, fit))
    # CROWDLAB needs two annotators. With one, cleanlab's way is to take the model's label.
    consensus = chances.argmax(axis=1)
    if votes.shape[1] > 1:
        quality = get_label_quality_multiannotator(votes, chances, verbose=False)["label_quality"]
        consensus = quality["consensus_label"].to_numpy()
    columns = {
        "concept": np.take(classes, consensus),
        "doubt": -get_label_quality_scores(given, chances),
    }
    pd.DataFrame(columns, votes.index.rename("image")).to_csv(sys.stdout)


if __name__ == "__main__":
    main()
