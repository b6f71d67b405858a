"""What can become of a link."""

from enum import StrEnum


class Outcome(StrEnum):
    """A link's fate. The values are stored in journals and manifests, and shown in the report."""

    KEPT = "kept"
    DEAD = "dead link"
    BAD_LINK = "not a web link"
    PRIVATE = "private address"
    NOT_AN_IMAGE = "not an image"
    TOO_LARGE = "too large"
    OPTED_OUT = "opted out"
    PLACEHOLDER = "placeholder"
    DUPLICATE = "duplicate"
    LICENCE = "licence"
    BUSY = "host busy"
    FORBIDDEN = "access denied"
    UNREACHABLE = "unreachable"
    TOO_SLOW = "too slow"


# These may be otherwise tomorrow, so they never settle a link.
PASSING = frozenset({Outcome.BUSY, Outcome.FORBIDDEN, Outcome.UNREACHABLE, Outcome.TOO_SLOW})
# The detail of NOT_AN_IMAGE where a host sent markup.
A_WEB_PAGE = "a web page"


class LinkError(Exception):
    """One request came to nothing.

    `detail` is always this package's own wording: a library's message may quote the URL, and a
    service's URL may hold a key. `wait` is the pause in seconds that the host asked for.
    """

    def __init__(self, outcome: Outcome, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail
        self.wait = wait
