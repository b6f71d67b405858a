"""Paths, commands and warnings as the user types and reads them."""

import os
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def typed_path(text: str) -> Path:
    """A path on the command line, in full."""
    return Path(os.path.abspath(Path(text).expanduser()))  # noqa: PTH100 (keeps links, drops ..)


def shown(path: Path, started_in: Path | None = None) -> str:
    """The path as the user could type it there, by default in the current folder."""
    whole, started_in = path.absolute(), started_in or Path.cwd()
    return str(whole.relative_to(started_in) if whole.is_relative_to(started_in) else whole)


def command_line(
    subcommand: str, config: Path, started_in: Path | None = None, options: str = ""
) -> str:
    name = shown(config, started_in)
    option = "" if name == "study.yaml" else f" --config {shlex.quote(name)}"
    return f"search-or-label {subcommand}{option} {options}".strip()


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def explain(error: Exception) -> str:
    """A full disk or a missing permission is the user's to cure, like a `StudyError`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def roughly(seconds: float) -> str:
    """A duration with no more digits than an estimate deserves, but within a tenth or so."""
    units = (("days", 86_400), ("hours", 3600), ("minutes", 60))
    fitting = [(unit, length) for unit, length in units if seconds >= 1.5 * length]
    unit, length = fitting[0] if fitting else ("seconds", 1)
    amount = seconds / length
    step = 5 if length == 1 else 0.5 if amount < 5 else 1
    return f"about {float(f'{max(round(amount / step), 1) * step:.2g}'):g} {unit}"


def text_table(table: "pd.DataFrame") -> str:
    """Text to the left and numbers to the right, with `?` for what is unknown."""
    from tabulate import tabulate

    rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
    names = [place for place, kind in enumerate(table.dtypes) if kind == "str"]
    return tabulate(
        rows,
        list(table.columns),
        floatfmt=".2f",
        intfmt=",",
        missingval="?",
        disable_numparse=names or False,
    )


def run_command(config: Path) -> list[str]:
    """Snakemake changes the working folder and the signal handlers, so it gets its own process."""
    return [sys.executable, "-P", "-m", "search_or_label", "run", f"--config={config}"]


def cause_of_failure(said: Sequence[str]) -> str:
    """From the lines that a run wrote before it stopped."""
    causes = [line.removeprefix("Error: ") for line in said if line.startswith("Error: ")]
    return "".join(causes[:1] or said[-5:]).strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def enumerated(names: Sequence[str], most: int) -> str:
    """As `a, b and c`. Past `most` names, the others are only counted."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def exact_percent(share: float) -> str:
    return f"{100 * share:g}%"


def percent(share: float) -> str:
    """Only what is certain is shown as all or none."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.01), 0.99):.0%}"


@contextmanager
def printing_warnings() -> Iterator[None]:
    """What `Study` warns of comes out as a command's warnings do."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    warn(str(warning.message) for warning in caught if warning.category is UserWarning)
