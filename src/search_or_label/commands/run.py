"""`run`: bring the results up to date."""

import argparse
import sys
from pathlib import Path

from search_or_label.commands.arguments import RUN_ARGUMENTS
from search_or_label.layout import Layout
from search_or_label.report.closing import closing_words
from search_or_label.settings.loading import read_config
from search_or_label.study.outline import Outline
from search_or_label.study.user_files import NO_CONCEPTS
from search_or_label.workflow.engine import run_snakemake

_PACKAGE = Path(__file__).parents[1]


def execute(arguments: argparse.Namespace) -> None:
    read_config(arguments.config)
    config, started_in = arguments.config.absolute(), Path.cwd()
    # The user's words come last to overrule ours, and after a flag that takes one value only.
    words = ["--configfile", str(config), "--cores", "all", "--snakefile", str(_snakefile())]
    words += ["--directory", str(config.parent), *arguments.further]
    succeeded, progress, targets = run_snakemake(words, f"search-or-label run {RUN_ARGUMENTS}")
    if not succeeded:
        sys.exit("The run stopped. What is finished is kept, and the next run resumes from there.")
    layout = Layout(config.parent)
    if not progress.ran_jobs and not (targets or Outline.read(layout).concepts):
        print(NO_CONCEPTS, file=sys.stderr)
    elif not progress.ran_jobs and (targets or layout.overview.exists()):
        print("Everything is up to date.", file=sys.stderr)
        if not targets:
            print(closing_words(layout, config, started_in), file=sys.stderr)


def _snakefile() -> Path:
    """A wheel carries the workflow inside the package; a checkout has it at its top."""
    packaged = _PACKAGE / "workflow/Snakefile"
    return packaged if packaged.exists() else _PACKAGE.parents[1] / "Snakefile"
