"""Check the verdict on concepts that it was not fitted on.

    STUDY_DATA=... python -m benchmarks.verdict [PART ...] [--learner paper]

keywords   concepts made up from the `check` half of corel16k's and mediamill2k's keywords
carved     concepts made up from coco's classes, with its real features
coco       coco's own concepts, tags and web images, with three seeds
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import coco_arrays
from benchmarks.coco_arrays import coco_source, read_coco
from benchmarks.coco_study import SEEDS
from benchmarks.verdict_concepts import made_up_study
from benchmarks.verdict_trials import cached_trials, keyword_studies, study_tables
from search_or_label.models.basis import LANDMARKS
from search_or_label.models.evidence import FREE_MODELS
from search_or_label.models.learners import LEARNERS
from search_or_label.papers.kennedy.agreement import spearman
from search_or_label.papers.kennedy.forecast import read_coefficients
from search_or_label.papers.kennedy.verdict import predict_gains
from search_or_label.quality.presence import estimate_precision
from search_or_label.ranking import average_precision

KEYWORD_STUDIES = 24
CARVED_STUDIES = 13

QUESTIONS = [
    ("tags", ["search"], False),
    ("probe", ["search"], False),
    ("tags and probe", ["search"], False),
    ("tags", ["search"], True),
    ("name", ["search"], False),
    ("tags", FREE_MODELS, False),
    ("probe", FREE_MODELS, False),
    ("name", FREE_MODELS, False),
]
"""What the user has, the `free_models`, and whether the other concepts are fully labelled."""


def verdicts(tables, free_models, others_labelled, learner):
    """One study's predictions, beside the `actual` gain and the AP `lost` by the model's choice."""
    indicators, truth = tables
    free = truth.reindex(columns=list(free_models))
    predicted = predict_gains(
        indicators,
        {concept: list(row.dropna().index) for concept, row in free.iterrows()},
        pd.DataFrame(index=indicators.index),
        truth.drop(columns="chance") if others_labelled else pd.DataFrame(),
        read_coefficients(learner),
    ).dropna(subset=["gain", "model"])
    named = pd.Series({c: truth.loc[c, m] for c, m in predicted["model"].items()}, dtype=float)
    truths = {"actual": truth["annotation"] - named, "lost": free.max(axis=1) - named}
    return predicted.join(pd.DataFrame(truths))


def quality(rows):
    actual, predicted = rows["actual"].to_numpy(), rows["gain"].to_numpy()
    quarter = round(len(rows) / 4)
    chosen, best = (actual[np.argsort(-by)[:quarter]].mean() for by in (predicted, actual))
    within = [
        spearman(s["actual"].to_numpy(), s["gain"].to_numpy()) for _, s in rows.groupby(level=0)
    ]
    return {
        "concepts": len(rows),
        "spearman": spearman(actual, predicted),
        "within a study": np.mean(within),
        "top quarter": (chosen - actual.mean()) / (best - actual.mean()),
        "in interval": rows["actual"].between(rows["low"], rows["high"]).mean(),
        "mean error": np.mean(predicted - actual),
        "MAP lost": rows["lost"].mean(),
    }


def report(title, studies, learner):
    tables = {
        situation: [study_tables(trials, situation) for trials in studies]
        for situation in {question[0] for question in QUESTIONS}
    }
    results = {}
    for situation, *question in QUESTIONS:
        rows = pd.concat(
            dict(enumerate(verdicts(t, *question, learner) for t in tables[situation]))
        )
        evidence = situation + ", others labelled" * question[1]
        if len(rows):
            results["search" if len(question[0]) == 1 else "all", evidence] = quality(rows)
    table = pd.DataFrame.from_dict(results, orient="index").rename_axis(["free", "evidence"])
    print(f"\n{title}, learner {learner}\n{table.to_string(float_format='{:.3f}'.format)}")
    print(probe_estimates(studies), flush=True)


def probe_estimates(studies):
    """How near a probe's estimate of the search model's AP comes, against AP on the judged."""
    rows = []
    for trial in (trial for trials in studies for trial in trials):
        scores, evidence = trial.seen("probe")
        if found := estimate_precision(scores, evidence).get("search"):
            present, judged = trial.evidence.labels == 1, evidence.labels >= 0
            true = average_precision(present, scores["search"])
            naive = average_precision(present[judged], scores["search"][judged])
            rows.append(
                [abs(found.value - true), abs(naive - true), found.low <= true <= found.high]
            )
    error, naive, held = np.mean(rows, axis=0)
    return (
        f"AP from a probe: mean error {error:.3f} (on the judged photos alone, {naive:.3f}); "
        f"{held:.0%} of {len(rows)} in their interval"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["keywords", "carved", "coco"])
    parser.add_argument("--learner", choices=LEARNERS, default="tuned")
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    learner = options.learner
    if "keywords" in options.parts:
        report(
            "Held-out keywords", list(keyword_studies("check", learner, KEYWORD_STUDIES)), learner
        )
    for features in options.features if {"carved", "coco"} & set(options.parts) else ():
        if "carved" in options.parts and features != "siglip":
            source = coco_source(*read_coco(features, options))
            studies = [
                cached_trials(f"carved-{features}-{n}", made_up_study(source, n), learner)
                for n in range(CARVED_STUDIES)
            ]
            report(f"Carved from coco, {features}", studies, learner)
        if "coco" in options.parts:
            name = f"coco-{features}-{options.photos}-{options.web_images}"
            by_seed = {seed: read_coco(features, options, seed)[1] for seed in SEEDS}
            studies = [
                cached_trials(f"{name}-{seed}", concepts, learner, landmarks=LANDMARKS)
                for seed, concepts in by_seed.items()
            ]
            report(f"coco, {features} (a study is a seed)", studies, learner)


if __name__ == "__main__":
    main()
