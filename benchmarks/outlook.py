"""Whether `f1_gain` foretells the gain that then comes, on made-up concepts.

Usage: python -m benchmarks.outlook [--studies 12]

The concepts come from the `check` half of the keywords. Each gets a first page, and then the
`minutes` of its next step, from a simulated annotator. The baseline expects the more gain the
lower the stated F1 is.
"""

import argparse
from functools import partial

import pandas as pd

from benchmarks.in_memory import feature_spaces, tags_after
from benchmarks.verdict_concepts import keyword_source, made_up_study
from search_or_label.asking.policy import BudgetPolicy
from search_or_label.cache import Cache
from search_or_label.labels.annotators import Rates
from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.papers.yan.simulation import answer_from
from search_or_label.quality.outlook import F1Terms, labelling_outlook


def label_for(seconds, truth, answers, tags_of):
    """Add pages to one concept's `answers` for at least so long, and return the tags after them."""
    while seconds > 0 and (pages := BudgetPolicy(tags_of(answers)).pages_of(0)):
        for page in pages:
            answers.append(answer_from(truth[:, None], page))
            seconds -= browsing_seconds(len(page.images), len(answers[-1].present), Timings())
            if seconds <= 0:
                break
    return tags_of(answers)[0]


def f1(tagged, truth):
    return 2 * (tagged & truth).sum() / (tagged.sum() + truth.sum())


def one_study(concepts):
    cache = Cache()
    for concept in concepts:
        spaces, truth, answers = feature_spaces([concept], cache=cache), concept.present, []
        tags_of = partial(tags_after, spaces=spaces, names=["made up"], cache=cache)
        before = label_for(1, truth, answers, tags_of)
        outlook = labelling_outlook(before.bands, Rates(), Timings())
        after = label_for(outlook.seconds, truth, answers, tags_of)
        yield {
            "stated": outlook.gain,
            "baseline": 1 - F1Terms.of(before.bands).f1,
            "came": f1(after.tagged, truth) - f1(before.tagged, truth),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=12)
    parser.add_argument("--half", default="check", choices=["check", "fit"])
    options = parser.parse_args()
    sources = [keyword_source(name, options.half) for name in ["corel16k"] * 3 + ["mediamill2k"]]
    rows = pd.DataFrame(
        row
        for n in range(options.studies)
        for row in one_study(
            list(made_up_study(sources[n % 4], 10_000 * (options.half == "check") + n))
        )
    )
    print(f"{len(rows)} concepts. Spearman with the gain that came:")
    print(rows.corr(method="spearman")["came"].drop("came").round(2).to_string())
    print(f"Mean gain: {rows['stated'].mean():.3f} stated, {rows['came'].mean():.3f} came")


if __name__ == "__main__":
    main()
