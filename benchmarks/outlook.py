"""Whether `f1_gain` foretells the gain that then comes, on made-up concepts.

Usage: python -m benchmarks.outlook [--studies 12]

The concepts come from the `check` half of the keywords. Each gets a first page, and then the
`minutes` of its next step, from a simulated annotator. The baseline expects the more gain the
lower the stated F1 is.
"""

import argparse

import pandas as pd

from benchmarks.verdict_concepts import keyword_source, made_up_study
from search_or_label.asking.policy import BudgetPolicy, Start
from search_or_label.effort.budget.pool import Pool
from search_or_label.labels.annotators import Rates
from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.models import tuned
from search_or_label.models.evidence import Evidence
from search_or_label.models.tuned_fusion import fuse
from search_or_label.papers.yan.simulation import answer_from
from search_or_label.quality.outlook import labelling_outlook


def label_for(policy, truth, seconds):
    """Answer pages of the policy's one concept for at least so long, and return the true F1."""
    while seconds > 0 and (page := policy.page_of(0)):
        policy.tell(answer := answer_from(truth[:, None], page))
        seconds -= browsing_seconds(len(page.images), len(answer.present), Timings())
    policy.retrain(0)
    tagged = policy.model(0).tagged
    return 2 * (tagged & truth).sum() / (tagged.sum() + truth.sum())


def one_study(concepts):
    pool = Pool([view.photos for view in concepts[0].views], concepts[0].keys)
    blank = Evidence.blank(pool.keys)
    for concept in concepts:
        pairs = zip(pool.mapped(), concept.views, strict=True)
        free = [tuned.train_free(space, view, blank) for space, view in pairs]
        policy = BudgetPolicy(pool, [Start(fuse(free, blank).score_collection(free, blank), blank)])
        before, model = label_for(policy, concept.present, 1), policy.model(0)
        outlook, baseline = labelling_outlook(model.bands, Rates(), Timings()), 1 - model.stakes.f1
        came = label_for(policy, concept.present, outlook.seconds) - before
        yield {"stated": outlook.gain, "baseline": baseline, "came": came}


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
