"""Simulated audits: how often a promise is false, what it takes, and what it delivers.

Usage: python -m benchmarks.audits [--audits 50] [--cases WORD] [--each-concept]

Tags and auditors are both simulated, so the true precision is known. Each audit is also carried out
by the released rule, which asked again when an answer went against the model and took every verdict
as certain. Only that rule is replayed: rounds and removals are as they are now.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from search_or_label.arrays import Floats
from search_or_label.quality.audit import Audit
from search_or_label.quality.frozen import FrozenTags
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise

ROUND = 12
CONCEPTS = 3
JUST_SHORT = 0.893
"""Of the promised 0.9."""
SURE_MODEL = (4, 0.5)
SMALL_SETS = (20, 40, 100)


@dataclass(frozen=True)
class Case:
    """A kind of study and of auditor.

    Attributes:
        precision: From the chances that the model states to the true ones.
        log_odds: The mean and deviation of the stated ones.
        photos: The sizes of study to choose from.
        borderline: The chances between which an auditor confirms a borderline tag. If given, all
            errors come from such tags, and each counts as right by its chance.
        wrongly_denies: The chance that the auditor slips on a tag that is right.
        wrongly_confirms: And on one that is wrong.
        deleted: The share of the right tags that people delete after the first round.
        corrected: The share of the wrong tags that people deny then, outside the audit.
        attempts: How many audits are tried before giving up.
    """

    precision: Callable[[Floats], Floats]
    log_odds: tuple[float, float] = (2.2, 2)
    photos: tuple[int, ...] = (300, 1000, 5000)
    borderline: tuple[float, float] | None = None
    wrongly_denies: float = 0
    wrongly_confirms: float = 0
    deleted: float = 0
    corrected: float = 0
    attempts: int = 1


def throughout(precision, **settings):
    """A case whose model is sure of every tag, and of no use for ranking them."""
    return Case(lambda stated: np.full_like(stated, precision), SURE_MODEL, **settings)


def careless(case, slips):
    return replace(case, wrongly_denies=slips, wrongly_confirms=slips)


CALIBRATED = Case(lambda stated: stated)
HALF = (0.5, 0.5)
FLAWLESS = {
    "calibrated": CALIBRATED,
    "overconfident": Case(lambda stated: expit(logit(stated) - 1)),
    "underconfident": Case(lambda stated: expit(logit(stated) + 1)),
    "0.96 throughout": replace(throughout(0.96), log_odds=(3.6, 1)),
    "just short throughout": throughout(JUST_SHORT),
    "wrong at the top": Case(lambda stated: np.where(stated > 0.97, 0.87, stated)),
    "just short, five audits": throughout(JUST_SHORT, attempts=5),
    "calibrated, small": replace(CALIBRATED, photos=SMALL_SETS),
    "just short, removals": throughout(0.92, deleted=0.42, corrected=0.2),
}
FALLIBLE = {
    "borderline, calibrated": replace(CALIBRATED, borderline=HALF),
    "borderline, 0.85": throughout(0.85, borderline=HALF),
    "borderline, just short": throughout(JUST_SHORT, borderline=HALF),
    "borderline, just short, small": throughout(JUST_SHORT, borderline=HALF, photos=SMALL_SETS),
    "borderline 0.3 to 0.7, just short": throughout(JUST_SHORT, borderline=(0.3, 0.7)),
    "slips 2%, just short": careless(throughout(JUST_SHORT), 0.02),
    "slips 5%, just short, small": careless(throughout(JUST_SHORT, photos=SMALL_SETS), 0.05),
    "slips 2%, calibrated": careless(CALIBRATED, 0.02),
    "slips 5%, calibrated": careless(CALIBRATED, 0.05),
    "slips 10%, calibrated": careless(CALIBRATED, 0.1),
}
NOT_COVERED = {"waves half through, 0.85": throughout(0.85, wrongly_confirms=0.5)}
GROUPS = {"flawless": FLAWLESS, "borderline or careless": FALLIBLE, "not covered": NOT_COVERED}


def draw_tags(case, rng):
    """Return the frozen tags, and each one's chance that a careful auditor calls it right."""
    chances = expit(rng.normal(*case.log_odds, (CONCEPTS, rng.choice(case.photos))))
    tags = FrozenTags.of(chances > 0.4, chances, chances > 0, Relations(), rng)
    error_rates = 1 - case.precision(tags.chances)
    flawed = rng.uniform(*(case.borderline or (0, 0)), len(tags))
    # Below the precision of borderline tags alone, the tags are plainly wrong instead.
    flawed[error_rates > 1 - flawed.mean()] = 0
    share_flawed = error_rates / np.where(flawed > 0, 1 - np.mean(case.borderline or 0), 1)
    return tags, np.where(rng.random(len(tags)) < share_flawed, flawed, 1.0)


def ask_once(confirms, stated, rng):
    """Return the verdicts, from each tag's chance to be confirmed, and the number of answers."""
    return rng.random(len(confirms)) < confirms, len(confirms)


def ask_as_released(confirms, stated, rng):
    """Ask again if an answer goes against the model, and a third time if the two disagree."""
    first, second, third = rng.random((3, len(confirms))) < confirms
    asked_twice = first != (stated >= 0.5)
    asked_thrice = asked_twice & (first != second)
    answers = len(confirms) + asked_twice.sum() + asked_thrice.sum()
    return np.where(asked_thrice, third, first), answers


def next_rows(audit, fewest=ROUND):
    """The frozen tags that the next round asks about."""
    tags, asked = audit.tags, audit.next_round(fewest)
    width = tags.photos.max(initial=0) + 1
    frozen = pd.Index(tags.concepts * width + tags.photos)
    return frozen.get_indexer(asked.concepts * width + asked.photos)


def vouched_rows(audit, promise):
    """Mark the frozen tags that it delivers, unless it proves nothing."""
    return (vouched := audit.vouch(promise)) and vouched.tags


def carry_out(audit, confirms, rng, ask=ask_once, removed=None):
    """Answer until the audit ends. Return it, and the number of answers."""
    total = 0
    while len(rows := next_rows(audit)):
        verdicts, answers = ask(confirms[rows], audit.tags.chances[rows], rng)
        audit = audit.with_answers(rows, verdicts)
        total += answers
        if removed is not None:
            audit = replace(audit, removed=removed)
    return audit, total


def is_false(audit, vouched, rightness):
    """Whether a delivery breaks the promise in any of the audit's parts."""
    parts = [rightness[part.rows][vouched[part.rows]] for part in audit.parts]
    return any(len(part) and part.mean() < audit.promise.precision - 1e-9 for part in parts)


def one_audit(case, promise, seed, *, as_released=False):
    """Return a row of the table. A seed gives both rules the same tags and the same order."""
    rng = np.random.default_rng(seed)
    tags, rightness = draw_tags(case, rng)
    confirms = rightness * (1 - case.wrongly_denies) + (1 - rightness) * case.wrongly_confirms
    removed = rng.random(len(tags)) < np.where(rightness == 1, case.deleted, case.corrected)
    ask = ask_as_released if as_released else ask_once
    for attempt, draws in enumerate([rng.permutation(len(tags)) for _ in range(case.attempts)], 1):
        drawn = replace(tags, draws=draws)
        audit = Audit.begin(promise, attempt, drawn, allows_for_borderline=not as_released)
        audit, answers = carry_out(audit, confirms, rng, ask, removed)
        vouched = vouched_rows(audit, promise)
        if vouched is not None:
            break
    row = {"answers": answers, "proved": False, "false": False, "delivered": 0.0}
    if vouched is not None:
        row.update(proved=True, false=is_false(audit, vouched, rightness), delivered=vouched.mean())
    return row


def summarise(rows):
    """A line a case: the median answers, the number of false promises, and means of the rest."""
    by_case = pd.DataFrame(rows).groupby("case", sort=False)
    counts = {"answers": by_case["answers"].median(), "false": by_case["false"].sum()}
    return by_case.mean().assign(**counts, audits=by_case.size())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=50, help="for each case and rule")
    parser.add_argument("--cases", default="", help="only those with this in their name")
    parser.add_argument("--each-concept", action="store_true")
    options = parser.parse_args()
    promise = Promise(0.9, 0.95, options.each_concept)
    for group, cases in GROUPS.items():
        rows = {"now": [], "released": []}
        for number, (name, case) in enumerate(cases.items()):
            if options.cases not in name:
                continue
            for repeat in range(options.audits):
                seed = (number, repeat)
                now = one_audit(case, promise, seed)
                released = one_audit(case, promise, seed, as_released=True)
                rows["now"].append({"case": name, **now})
                rows["released"].append({"case": name, **released})
        if not rows["now"]:
            continue
        tables = {rule: summarise(audits) for rule, audits in rows.items()}
        print(f"\nSimulated auditors: {group}\n{pd.concat(tables, axis=1).round(2).to_string()}")
        for rule, table in tables.items():
            false, audits = table["false"].sum(), table["audits"].sum()
            print(f"{rule}: {false} of {audits} audits made a false promise.", flush=True)


if __name__ == "__main__":
    main()
