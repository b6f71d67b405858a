"""What the Snakefile does before and after the jobs of a run."""

import errno
import fcntl
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from search_or_label.errors import StudyError
from search_or_label.study import layout
from search_or_label.study.plan import Summary
from search_or_label.terminal import explain, warn

_INPUT_SETTINGS = {"photos", "web", "tags", "labels"}


def start(
    config_files: Sequence[Path],
    overrides: Mapping[str, Any],
    demo_config: Path,
    *,
    merge: Callable[[dict[str, Any], Mapping[str, Any]], None],
    dry_run: bool,
) -> None:
    """Plan the user's study, or the demo if they name none. Exit with a message on bad input.

    `merge` lays one file's settings over another's in place, by Snakemake's own rule.
    """
    # Cluster jobs parse the Snakefile too, and should not pay for the planner's imports.
    from search_or_label.steps.planning.study import plan_study
    from search_or_label.study.config.loading import load_config, read_settings

    if not config_files and _INPUT_SETTINGS.isdisjoint(overrides):
        config_files = [demo_config]
    origin = ", ".join([Path(file).name for file in config_files] + ["--config"] * bool(overrides))
    try:
        # Snakemake's own reading of the files has lost how numbers were typed, and repeated keys.
        settings: dict[str, Any] = {}
        for layer in (*(read_settings(Path(file)) for file in config_files), overrides):
            merge(settings, layer)
        config = load_config(settings, origin)
        _lock_plan()
        summary = plan_study(config, dry_run=dry_run)
    except (StudyError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
    warn(summary.notices)


def link_package() -> None:
    """Offer this package to jobs under conda, without the libraries that lie beside it."""
    layout.PACKAGE_LINK.parent.mkdir(exist_ok=True)
    layout.PACKAGE_LINK.unlink(missing_ok=True)
    layout.PACKAGE_LINK.symlink_to(Path(__file__).parents[1])


def finish(study: Summary) -> None:
    """Remove the scores of concepts that have left the study, which no job would do."""
    current = {layout.scores(key) for key in study.concept_keys}
    for path in set(Path().glob(str(layout.scores("*")))) - current:
        path.unlink()


def conclude(config_files: Sequence[Path], started_in: Path) -> None:
    """Tell the verdict, where the report is, and what to type next."""
    from search_or_label.steps.closing import closing_words

    config = Path(config_files[0]) if len(config_files) == 1 else None
    print(closing_words(config, started_in), file=sys.stderr)


def _lock_plan() -> None:
    """Hold the plan until this process ends: Snakemake locks only after the plan is written."""
    layout.PLAN.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(layout.PLAN / ".lock", os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StudyError("Another run is at work in this folder. Wait for it to end.") from None
    except OSError as error:
        # Some network file systems have no locks.
        if error.errno not in {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}:
            raise
