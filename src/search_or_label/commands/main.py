"""Tag a large photo collection for the fewest hours of human work."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import chdir
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from search_or_label.errors import StudyError

_COMMANDS = ("init", "run", "label", "import_", "export")
_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> None:
    """Run a subcommand in the folder of the study's config."""
    arguments = _parser().parse_args(words)
    config = arguments.config.absolute()
    arguments.config = Path(config.name)
    try:
        with chdir(config.parent):
            arguments.command.run(arguments)
    except StudyError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="search-or-label", description=__doc__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in _COMMANDS:
        if not find_spec(f"search_or_label.commands.{name}"):
            continue
        module = import_module(f"search_or_label.commands.{name}")
        command = commands.add_parser(
            name.rstrip("_"), help=module.__doc__, description=module.__doc__
        )
        command.add_argument("--config", type=Path, default="study.yaml", metavar="FILE")
        module.add_arguments(command)
        command.set_defaults(command=module)
    return parser
