"""Simulated audits of the panel's real tags: false promises, and what true ones deliver.

Usage: python -m benchmarks.promises {precision,recall} [--trials 500] [--cases WORD] [--bargain]

Each promises 0.90 with 95% confidence. The auditor is simulated, and never errs. A field's tags are
those after the panel's 20 seconds a concept, unless the case says that they are from names.

`--bargain` needs the package of that name. It gets the same chances, as many answers, and the
earlier labels for nothing. It is slow, so it runs in only the first trials of each case.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.audits import ROUND, carry_out
from benchmarks.fields import FIELDS, rankings
from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.quality.audit import Audit
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.recall import Pairs, draw_pairs, least_chance_to_deliver
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise

SHARE, CONFIDENCE = 0.9, 0.95
BESIDE_BARGAIN = 10


def begin(chances, tagged, states, promise, rng):
    """As the product freezes an audit. The arrays are (concepts, photos)."""
    least, pairs, is_known = None, None, states != NOT_JUDGED
    if promise.recall:
        everything = np.ones(chances.shape[1], dtype=bool)
        sample = draw_pairs(chances, is_known, everything, promise.recall, rng)
        least, pairs = least_chance_to_deliver(chances), Pairs(sample, states, is_known)
    tags = FrozenTags.of(tagged, chances, ~is_known, Relations(), rng, least)
    return Audit.begin(promise, 1, tags, pairs)


def answer(audit, truth):
    """Answer an audit with a promise of recall until it ends. Return it, and the answers."""
    rows, answers = np.full(truth.shape, -1), 0
    rows[audit.tags.concepts, audit.tags.photos] = np.arange(len(audit.tags))
    while len((drawn := audit.next_round(ROUND)).photos):
        asked, states = (drawn.concepts, drawn.photos), audit.pairs.states.copy()
        states[asked], answers = truth[asked], answers + len(drawn.photos)
        is_listed = rows[asked] >= 0
        audit = audit.with_answers(rows[asked][is_listed], truth[asked][is_listed])
        audit = replace(audit, pairs=Pairs(audit.pairs.sample, states, states != NOT_JUDGED))
    return audit, answers


def delivered_by(audit, shape):
    delivered = np.zeros(shape, dtype=bool)
    if vouched := audit.vouch(audit.promise):
        delivered[audit.tags.concepts[vouched.tags], audit.tags.photos[vouched.tags]] = True
        delivered[tuple(vouched.finds)] = True
    return delivered


def by_bargain(field, promise, answers, rng):
    from BARGAIN import BARGAIN_P, BARGAIN_R, Oracle, Proxy

    is_open = field.states == NOT_JUDGED
    chances, truth = field.chances[is_open], field.truth[is_open].astype(int)
    proxy, oracle = Proxy(verbose=False), Oracle(verbose=False)
    # Their versions of these start a thread for each record.
    proxy.get_preds_and_scores = lambda rows, _: (np.ones(len(rows)), chances[rows])
    oracle.get_pred = lambda _, rows: truth[rows]
    method = BARGAIN_R if promise.recall else BARGAIN_P
    # Its 20 thresholds by default would all lie below the tags, where concepts are rare.
    steps = {} if promise.recall else {"M": 20 * len(truth) // max(field.tagged.sum(), 1)}
    settings = {"delta": 1 - CONFIDENCE, "target": SHARE, "budget": max(answers, 1)} | steps
    rows = method(proxy, oracle, **settings, seed=rng.integers(2**31)).process(range(len(truth)))
    delivered = field.states == PRESENT
    delivered.ravel()[np.flatnonzero(is_open)[rows]] = True
    return delivered


def quality(delivered, truth):
    right = np.sum(delivered & truth)
    return right / delivered.sum() if delivered.any() else np.nan, right / max(truth.sum(), 1)


def trial(field, promise, rng, *, with_bargain=False):
    audit = begin(field.chances, field.tagged, field.states, promise, rng)
    foretold, right = audit.answers_left, field.truth[audit.tags.concepts, audit.tags.photos]
    audit, answers = answer(audit, field.truth) if promise.recall else carry_out(audit, right, rng)
    delivered = delivered_by(audit, field.truth.shape)
    precision, recall = quality(delivered, field.truth)
    promised = recall if promise.recall else precision
    row = {
        "proved": delivered.any(),
        "false": delivered.any() and field.truth.any() and promised < SHARE - 1e-9,
        "answers": answers,
        "of foretold": answers / foretold if 0 < foretold < np.inf else np.nan,
        "precision": precision,
        "recall": recall,
    }
    if not promise.recall:
        keeps_it = np.cumsum(right) >= SHARE * np.arange(1, len(right) + 1)
        largest = np.flatnonzero(keeps_it).max(initial=-1) + 1
        row["of the largest start"] = delivered.sum() / largest if largest else np.nan
        if audit.outcome == "proved" and (offer := audit.offer).tags:
            longer, more = carry_out(replace(audit, budget=audit.going_on()), right, rng)
            gain = delivered_by(longer, field.truth.shape).sum() - delivered.sum()
            row |= {
                "offered tags that came": gain / offer.tags,
                "and answers": more / offer.answers,
            }
    if with_bargain:
        theirs = quality(by_bargain(field, promise, answers, rng), field.truth)
        row |= dict(zip(["BARGAIN's precision", "BARGAIN's recall"], theirs, strict=True))
    return row


def one_concept(field, rng):
    row = rng.integers(len(field.truth))
    return type(field)(*(own[row : row + 1] for own in field))


def too_modest(field):
    return field._replace(chances=expit(logit(field.chances.clip(1e-9, 1 - 1e-6)) - 1.5))


def blind(field, rng):
    return field._replace(truth=rng.permuted(field.truth, axis=1))


def missing_a_kind(field, rng):
    """An eighth of the true pairs change places with those that the model is surest to deny."""
    truth, true = field.truth.copy().ravel(), rng.permutation(np.flatnonzero(field.truth))
    moved = true[: len(true) // 8]
    truth[moved], truth[np.argsort(field.chances, axis=None)[: len(moved)]] = False, True
    return field._replace(truth=truth.reshape(field.truth.shape))


def cases(half):
    """Each gives the tags of a trial."""
    found = {name: lambda _, name=name: rankings(name, labelled=True) for name in FIELDS}
    found["coco, from names"] = lambda _: rankings("coco")
    found["coco, too modest"] = lambda _: too_modest(rankings("coco", labelled=True))
    if half == "recall":

        def any_concept(rng):
            return one_concept(rankings(rng.choice(FIELDS)), rng)

        found["one concept, from its name"] = any_concept
        found["one concept, blind"] = lambda rng: blind(any_concept(rng), rng)
        found["one concept, missing a kind"] = lambda rng: missing_a_kind(any_concept(rng), rng)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["precision", "recall"])
    parser.add_argument("--trials", type=int, default=500, help="for each case")
    parser.add_argument("--cases", nargs="+", default=[""], help="those with this in their name")
    parser.add_argument("--bargain", action="store_true")
    options = parser.parse_args()
    promise, table = Promise(None, CONFIDENCE)._replace(**{options.half: SHARE}), {}
    for number, (name, draw_field) in enumerate(cases(options.half).items()):
        if any(word in name for word in options.cases):
            rng, first = np.random.default_rng(number), options.bargain * BESIDE_BARGAIN
            trials = pd.DataFrame(
                trial(draw_field(rng), promise, rng, with_bargain=repeat < first)
                for repeat in range(options.trials)
            )
            shares = trials[["proved", "false"]].mean()
            table[name] = pd.concat([shares, trials.drop(columns=shares.index).median()])
    print(pd.DataFrame(table).T.round(3).to_string())


if __name__ == "__main__":
    main()
