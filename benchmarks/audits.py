"""Simulated audits: how often a promise is false, what it takes, and what it delivers.

Usage: python -m benchmarks.audits [--audits 500] [--bargain]

The tags are synthetic, so their true precision is known. `--bargain` needs the package of that
name, and gives it the same tags, the same promise and as many answers as our audit took.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from search_or_label.quality.audit import Audit
from search_or_label.quality.frozen import FrozenTags
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise

ROUND = 12

CASES = {
    "calibrated": lambda stated: stated,
    "overconfident": lambda stated: expit(logit(stated) - 1),
    "underconfident": lambda stated: expit(logit(stated) + 1),
    "0.96 throughout": lambda stated: np.full_like(stated, 0.96),
    "just short throughout": lambda stated: np.full_like(stated, 0.893),
    "wrong at the top": lambda stated: np.where(stated > 0.97, 0.87, stated),
}
"""From the chances that a model states to the true ones."""
RETRIED = "just short, five audits"


def draw_tags(case, rng, concepts=3):
    """Return the frozen tags, and whether each is right."""
    size = int(rng.choice([300, 1000, 5000]))
    chances = expit(rng.normal(2.2, 2, (concepts, size)))
    if case == "0.96 throughout":
        chances = expit(rng.normal(3.6, 1, (concepts, size)))
    elif case.startswith("just short"):
        chances = expit(rng.normal(4, 0.5, (concepts, size)))
    tags = FrozenTags.of(chances > 0.4, chances, chances > 0, Relations(), rng)
    true = CASES.get(case, CASES["just short throughout"])(tags.chances)
    return tags, rng.random(len(tags)) < true


def carry_out(audit, right):
    """Answer until the audit ends. Return it, and the number of answers."""
    answers = defaultdict(list, audit.answers)
    while len(rows := audit.next_round(ROUND)):
        for row in rows:
            answers[audit.tags.concepts[row], audit.tags.photos[row]].append(int(right[row]))
        audit = replace(audit, answers=answers)
    return audit, sum(map(len, answers.values()))


def one_audit(case, promise, rng, with_bargain):
    tags, right = draw_tags(case, rng)
    for attempt in range(1, 6 if case == RETRIED else 2):
        drawn = replace(tags, draws=rng.permutation(len(tags)))
        audit, answers = carry_out(Audit.begin(promise, attempt, drawn), right)
        if (vouched := audit.vouch(promise, np.zeros(len(tags), dtype=bool))) is not None:
            break
    row = {"case": case, "answers": answers, "proved": vouched is not None, "false": False}
    if vouched is not None:
        parts = [right[rows][vouched[rows]] for rows in audit.parts]
        row["false"] = any(len(part) and part.mean() < promise.precision for part in parts)
    row["delivered"] = 0 if vouched is None else vouched.mean()
    if with_bargain:
        theirs = by_bargain(tags.chances, right, promise, answers, rng)
        row["BARGAIN delivered"] = len(theirs) / len(tags)
        row["BARGAIN false"] = bool(theirs) and right[theirs].mean() < promise.precision
    return row


def by_bargain(chances, right, promise, answers, rng):
    from BARGAIN import BARGAIN_P, Oracle, Proxy

    proxy, oracle = Proxy(verbose=False), Oracle(verbose=False)
    # Their own versions of these start a thread for each record.
    proxy.get_preds_and_scores = lambda rows, _: (np.ones(len(rows)), chances[rows])
    oracle.get_pred = lambda _, rows: right[rows] * 1
    settings = {"delta": 1 - promise.confidence, "target": promise.precision, "budget": answers}
    return BARGAIN_P(proxy, oracle, **settings, seed=rng.integers(2**31)).process(range(len(right)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=500)
    parser.add_argument("--each-concept", action="store_true")
    parser.add_argument("--bargain", action="store_true")
    options = parser.parse_args()
    promise, cases = Promise(0.9, 0.95, options.each_concept), [*CASES, RETRIED]
    table = pd.DataFrame(
        one_audit(cases[n % len(cases)], promise, np.random.default_rng(n), options.bargain)
        for n in range(options.audits)
    )
    by_case = table.groupby("case", sort=False)
    print(by_case.mean().assign(answers=by_case["answers"].median()).round(3).to_string())
    print(f"{table['false'].sum()} of {len(table)} audits made a false promise.")


if __name__ == "__main__":
    main()
