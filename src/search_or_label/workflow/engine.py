"""All that relies on more of Snakemake than its manual describes. It is why Snakemake is pinned."""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

from search_or_label.workflow.progress import Progress

# Snakemake tells a Snakefile of a dry run, but not of the other ways to look without running.
_ONLY_LOOKS = re.compile(
    r"--(dag|rulegraph|filegraph|d3dag|lint|list[a-z-]*|l[tipu]|(detailed-)?summary|unlock|report"
    r"|containerize|export-cwl|print-compilation|cleanup-metadata|cleanup-shadow)(=.*)?|-[lSD]"
)
_DEFAULT_JOBS_PER_SECOND = 100


class Invocation:
    """How Snakemake was started, as the object `workflow` in a Snakefile knows it."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_main_process: bool = workflow.is_main_process
        self.config_files = list(map(Path, workflow.overwrite_configfiles or ()))
        self.overrides: Mapping[str, Any] = workflow.config_settings.config
        self.started_in = Path(workflow.rundir)
        self.only_looks = workflow.output_settings.dryrun or only_looks(sys.argv[1:])
        methods = workflow.deployment_settings.deployment_method
        self.uses_conda = any(method.name == "CONDA" for method in methods)

    @property
    def targets(self) -> Collection[str]:
        """Not known until the rules have been read."""
        return self._workflow.dag_settings.targets if self._workflow.dag_settings else ()

    @property
    def runs_locally(self) -> bool:
        return bool(self._workflow.local_exec)

    @property
    def jobs(self) -> dict[int, tuple[str, Mapping[str, str]]]:
        """The rule and the wildcards of each job to run, by its number in the log."""
        return {j.jobid: (j.rule.name, j.wildcards_dict) for j in self._workflow.dag.needrun_jobs()}

    @property
    def outputs(self) -> list[Path]:
        """What those jobs are to write."""
        return [Path(path) for job in self._workflow.dag.needrun_jobs() for path in job.output]

    def drop_default_rate_limit(self) -> None:
        """Keep only a limit stricter than Snakemake's own, which no run reaches.

        Under a limit, each job that ends makes the scheduler wake once more every second for the
        rest of the run, so that a few hundred jobs cost it a whole core. No option turns it off.
        """
        scheduler = self._workflow.scheduler
        limit = scheduler.job_rate_limiter
        if limit and limit.max_jobs / limit.timespan >= _DEFAULT_JOBS_PER_SECOND:
            scheduler.job_rate_limiter = None


def only_looks(words: Sequence[str]) -> bool:
    return any(map(_ONLY_LOOKS.fullmatch, words))


def run_snakemake(words: list[str], usage: str) -> tuple[bool, Progress, list[str]]:
    """Run it in this process. Return whether that succeeded, what it did, and its targets.

    Where the words ask for Snakemake's own account, it gives that and ends the process.
    """
    from snakemake import cli
    from snakemake.exceptions import print_exception
    from snakemake.logging import logger

    parser = cli.get_argument_parser()
    parser.usage = usage
    asked = parser.parse_args(words)
    speaks = asked.quiet is not None or asked.dryrun or asked.verbose or asked.printshellcmds
    if speaks or only_looks(words):
        cli.main(words)
    try:
        # Snakemake announces its profile here, however quiet it is asked to be.
        with redirect_stderr(StringIO()) as said:
            parser, quiet = cli.parse_args(["--quiet", "all", *words])
    except SystemExit:
        sys.exit(said.getvalue())
    except Exception as error:
        sys.exit(f"Error: {error}")
    with Progress(logger) as progress:
        try:
            succeeded = bool(cli.args_to_api(quiet, parser))
        except Exception as error:
            print_exception(error)
            succeeded = False
    return succeeded, progress, asked.targets
