"""Bring the results up to date. Further arguments, such as --cores 4 or -n, go to Snakemake."""

import argparse
import sys
from contextlib import chdir, redirect_stderr
from io import StringIO
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ARGUMENTS = "[-h] [--config FILE] [SNAKEMAKE ARGUMENT ...]"
_ASKS_FOR_SNAKEMAKES_OUTPUT = ("dryrun", "verbose", "printshellcmds", "lint", "unlock", "report")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s {_ARGUMENTS}"


def run(arguments: argparse.Namespace) -> None:
    from search_or_label.steps.closing import closing_words
    from search_or_label.study.config.loading import read_config

    read_config(arguments.config)
    config = arguments.config.absolute()
    # The user's words come last to overrule ours, and after a flag that takes one value only.
    words = ["--configfile", str(config), "--cores", "all", "--snakefile", str(_snakefile())]
    words += ["--directory", str(config.parent), *arguments.further]
    with chdir(arguments.started_in):
        # Snakemake notes where it was started as it is imported.
        from snakemake import cli
        from snakemake.logging import logger

        from search_or_label.commands.progress import Progress

        parser = cli.get_argument_parser()
        parser.usage = f"search-or-label run {_ARGUMENTS}"
        asked = parser.parse_args(words)
        if asked.quiet is not None or any(getattr(asked, n) for n in _ASKS_FOR_SNAKEMAKES_OUTPUT):
            cli.main(words)
        with Progress(logger) as progress:
            succeeded = _run_quietly(words)
    if not succeeded:
        sys.exit("The run stopped. What is finished is kept, and the next run resumes from there.")
    if progress.found_nothing_to_do:
        print("Everything is up to date.", file=sys.stderr)
        if not asked.targets:
            print(closing_words(config, arguments.started_in), file=sys.stderr)


def _run_quietly(words: list[str]) -> bool:
    from snakemake import cli
    from snakemake.exceptions import print_exception

    try:
        # Snakemake announces its profile here, however quiet it is asked to be.
        with redirect_stderr(StringIO()) as said:
            parser, asked = cli.parse_args(["--quiet", "all", *words])
    except SystemExit:
        sys.exit(said.getvalue())
    except Exception as error:
        sys.exit(f"Error: {error}")
    try:
        return bool(cli.args_to_api(asked, parser))
    except Exception as error:
        print_exception(error)
        return False


def _snakefile() -> Path:
    """A wheel carries the workflow inside the package; a checkout has it at its top."""
    packaged = _PACKAGE / "workflow/Snakefile"
    return packaged if packaged.exists() else _PACKAGE.parents[1] / "Snakefile"
