"""Tell links that are dead, which are data, from trouble that will pass, which must not be."""

from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.web.journal import Journal
from search_or_label.web.outcomes import A_WEB_PAGE, PASSING, Outcome

# How many further runs try again, unasked, the links that failed for passing reasons.
EXTRA_RUNS = 2
_FEWEST_IN_AN_OUTAGE = 5
# Another run trains the concept's models again, which a few more images do not repay.
_TOLERATED_BUSY, _TOLERATED_FAILED = 0.02, 0.1


def judge_failures(manifest: pd.DataFrame, folder: Path) -> None:
    """Ask for another run if it may do better, and raise StudyError if most links failed.

    A model of the few images that came would say more about the network than about the concept.
    """
    tried = manifest[manifest["outcome"] != Outcome.LICENCE]
    nothing_came = bool((tried["sha256"] == "").all())
    # A login or maintenance page stands in for every image, and with status 200.
    may_pass = tried["outcome"].isin(PASSING) | ((tried["detail"] == A_WEB_PAGE) & nothing_came)
    failed, busy = int(may_pass.sum()), (tried["outcome"] == Outcome.BUSY).sum()
    most = max(len(tried) // 2 + 1, _FEWEST_IN_AN_OUTAGE)

    is_outage = busy >= most or (nothing_came and failed >= most)
    is_worth_a_run = busy > _TOLERATED_BUSY * len(tried) or failed > _TOLERATED_FAILED * len(tried)
    # An old list has links that stay unreachable, so after a few runs the others have to do.
    if is_worth_a_run and not is_outage and unfinished_runs(folder) < EXTRA_RUNS:
        _unfinished(folder).append({"failed": failed, "of": len(tried)})
        is_outage = failed >= most
    elif not is_outage and (doubtful := int(_was_no_image_once(tried).sum())):
        _unfinished(folder).append({"failed": doubtful, "of": len(tried)})
    if is_outage:
        first = tried[may_pass].iloc[0]
        raise StudyError(
            f"{failed} of {len(tried)} downloads for '{folder.name}' failed for reasons that may "
            f"pass, such as: {first['outcome']} ({first['detail']}) at {first['url'][:100]!r}. "
            "Check that link and the network, or wait, then run again; what was fetched is kept. "
            f"{folder / 'attempts.jsonl'} lists every attempt."
        )


def unfinished_runs(folder: Path) -> int:
    """How many runs left links that are worth trying again. A rise calls for another run."""
    return len(_unfinished(folder).read())


def _was_no_image_once(links: pd.DataFrame) -> "pd.Series[bool]":
    """The links that gave no image just once. An error page may not come a second time."""
    no_image = Outcome.NOT_AN_IMAGE.value
    times = links["attempts"].astype("str").str.count(no_image)
    return (links["outcome"] == no_image) & (times == 1)


def _unfinished(folder: Path) -> Journal:
    return Journal(folder / "unfinished.jsonl")
