"""Run one job: `python -m search_or_label.steps RULE LOG [ARGUMENT ...]`."""

import logging
import sys
from importlib import import_module

from search_or_label.errors import StudyError


def main(rule: str, log: str, *arguments: str) -> None:
    """Call the `run` of the module that is named after the rule.

    The log gets everything; the terminal gets warnings and the cause of a failure.
    """
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    handlers = [logging.FileHandler(log, "w", encoding="utf-8"), terminal]
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)
    try:
        import_module(f"search_or_label.steps.{rule}").run(*arguments)
    except StudyError as error:
        logging.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        logging.exception("The step %s failed.", rule)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
