"""The command `search-or-label`."""

import sys
from collections.abc import Sequence
from importlib import import_module

from search_or_label.commands.arguments import build_parser
from search_or_label.errors import StudyError
from search_or_label.terminal import explain

_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> None:
    parser = build_parser()
    arguments, further = parser.parse_known_args(words)
    if further and arguments.module != "run":
        parser.error(f"unrecognized arguments: {' '.join(further)}")
    arguments.further = further
    try:
        import_module(f"{__package__}.{arguments.module}").execute(arguments)
    except (StudyError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
