"""Tag a large photo collection for the fewest hours of human work."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from search_or_label.commands import export, import_, init, label, run
from search_or_label.errors import StudyError
from search_or_label.terminal import explain

_COMMANDS = {"init": init, "run": run, "label": label, "import": import_, "export": export}
_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> None:
    """Run a subcommand in the folder of the study's config."""
    parser = _parser()
    arguments, further = parser.parse_known_args(words)
    if further and arguments.command is not run:
        parser.error(f"unrecognized arguments: {' '.join(further)}")
    config = arguments.config.absolute()
    vars(arguments).update(config=Path(config.name), further=further, started_in=Path.cwd())
    try:
        if arguments.command is init:
            config.parent.mkdir(parents=True, exist_ok=True)
        with chdir(config.parent):
            arguments.command.run(arguments)
    except (StudyError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="search-or-label", description=__doc__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        # An abbreviation would stop working once a later release adds a similar flag.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.add_argument(
            "--config",
            type=Path,
            default="study.yaml",
            metavar="FILE",
            help="the study's settings, in the study's folder (default: %(default)s)",
        )
        command.set_defaults(command=module)
    return parser
