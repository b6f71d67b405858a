"""Fit the verdict's coefficients on made-up concepts, and write papers/kennedy/coefficients.json.

    STUDY_DATA=... python -m benchmarks.verdict_fit

Only the `fit` half of the keywords of corel16k and mediamill2k is used, and nothing of coco.
"""

import argparse
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.optimize import least_squares, minimize
from scipy.special import expit

from benchmarks.coco_study import ROOT
from benchmarks.verdict_trials import SITUATIONS, keyword_studies, study_tables
from search_or_label.models.evidence import FREE_MODELS
from search_or_label.models.learners import LEARNERS
from search_or_label.papers.kennedy.forecast import Coefficients, precision_terms, spread_terms

TARGET = ROOT / "src/search_or_label/papers/kennedy/coefficients.json"
STUDIES = 60

AP_WEIGHT = 0.3
"""The gain is what counts. The two APs count a little, so that each keeps its meaning."""
PENALTY = 0.1


def fit(tables):
    """Return the coefficients for each kind of evidence, from each study's (indicators, truth)."""
    indicators, truth = (pd.concat(part, ignore_index=True) for part in zip(*tables, strict=True))
    centres = {
        kind: row.dropna().to_dict()
        for kind, row in indicators.groupby("evidence").mean().iterrows()
    }
    terms = pd.concat([precision_terms(study, centres) for study, _ in tables], ignore_index=True)
    return {
        kind: _fit_kind(centres[kind], terms.loc[rows.index], truth.loc[rows.index])
        for kind, rows in indicators.groupby("evidence")
    }


def _fit_kind(centres, terms, truth):
    shared = ["constant", "study", *(name for name in centres if name not in FREE_MODELS)]
    models = [model for model in FREE_MODELS if model in centres]
    names = {"annotation": [*shared, *models]} | {model: [*shared, model] for model in models}
    ends = np.cumsum([len(listed) for listed in names.values()])
    columns = {model: terms[listed].to_numpy() for model, listed in names.items()}
    # One pair for each concept and each free model that it has.
    exists = truth[models].notna().to_numpy().T
    true_free = truth[models].to_numpy().T[exists]
    true_labelled = np.tile(truth["annotation"], (len(models), 1))[exists]

    def precisions(weights):
        parts = zip(columns.values(), np.split(weights, ends[:-1]), strict=True)
        labelled, *free = (expit(values @ part) for values, part in parts)
        return np.tile(labelled, (len(models), 1)), np.array(free)

    def residuals(weights, importance):
        labelled, free = (values[exists] for values in precisions(weights))
        over_labelled, over_free = labelled - true_labelled, free - true_free
        errors = [over_labelled - over_free, AP_WEIGHT * over_labelled, AP_WEIGHT * over_free]
        return np.concatenate([*(importance * errors), PENALTY * weights])

    weights, importance = np.zeros(ends[-1]), np.ones(len(true_free))
    for _ in range(2):
        weights = least_squares(residuals, weights, args=(importance,), ftol=1e-5).x
        labelled, free = precisions(weights)
        by_model = zip(models, labelled, free, strict=True)
        widths = pd.concat([spread_terms(terms, *each) for each in by_model])[exists.ravel()]
        errors = true_labelled - true_free - (labelled - free)[exists]
        spread = _fit_spread(widths.to_numpy(), errors)
        typical = np.exp(widths.to_numpy() @ spread)
        # Otherwise the large errors of strong features would drown the small gains of weak ones.
        importance = np.sqrt(typical.mean() / typical)

    return Coefficients(
        centres,
        {
            model: dict(zip(listed, part, strict=True))
            for (model, listed), part in zip(
                names.items(), np.split(weights, ends[:-1]), strict=True
            )
        },
        dict(zip(widths.columns, spread, strict=True)),
        tuple(np.quantile(errors / typical, [0.1, 0.9])),
    )


def _fit_spread(columns, errors):
    """Maximum likelihood for Laplace errors whose log scale is linear in the columns."""

    def loss(weights):
        log_scale = columns @ weights
        return (
            np.mean(log_scale + np.abs(errors) * np.exp(-log_scale))
            + 1e-3 * weights[1:] @ weights[1:]
        )

    return minimize(loss, np.zeros(columns.shape[1])).x


def fitting_tables(learner, studies=STUDIES):
    tables = [
        study_tables(trials, situation)
        for trials in keyword_studies("fit", learner, studies)
        for situation in SITUATIONS
    ]
    return [
        (indicators, truth)
        for indicators, truth in tables
        if len(indicators) and indicators["evidence"].notna().any()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learner", choices=LEARNERS, nargs="+", default=list(LEARNERS))
    shipped = json.loads(TARGET.read_text()) if TARGET.exists() else {}
    for learner in parser.parse_args().learner:
        fitted = fit(fitting_tables(learner))
        shipped[learner] = {kind: asdict(values) for kind, values in fitted.items()}
    rounded = json.loads(json.dumps(shipped), parse_float=lambda text: round(float(text), 3))
    TARGET.write_text(json.dumps(rounded, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
