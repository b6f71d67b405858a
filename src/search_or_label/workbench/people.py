"""Who is who: one name however it is typed, and the browsers that use it."""

import time
from collections.abc import Iterable

_RECENT_SECONDS = 15


class People:
    def __init__(self, known: Iterable[str]) -> None:
        self._names = {name.casefold(): name for name in reversed(list(known))}
        self._heard_at: dict[tuple[str, str], float] = {}

    def name(self, typed: str) -> str:
        """The spelling under which this person was first known."""
        tidy = " ".join(typed.split())
        return self._names.setdefault(tidy.casefold(), tidy)

    def is_also_elsewhere(self, name: str, browser: str) -> bool:
        """Note that a browser goes by this name, and say whether another has just done so."""
        now = time.monotonic()
        recent = {who: at for who, at in self._heard_at.items() if now - at < _RECENT_SECONDS}
        self._heard_at = recent | {(name, browser): now}
        return any(who == name and where != browser for who, where in recent)
