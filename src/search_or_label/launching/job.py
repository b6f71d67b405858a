"""Running one job in this process."""

import errno
import logging
from importlib import import_module
from types import ModuleType

from search_or_label.errors import StudyError


def step_module(rule: str) -> ModuleType:
    return import_module(f"search_or_label.steps.{rule}")


def run_job(rule: str, log: str, *arguments: str) -> int:
    """Call the `run` of the module that is named after the rule, and return the exit status.

    The log gets everything; the terminal gets warnings and the cause of a failure.
    """
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    handlers: list[logging.Handler] = [logging.FileHandler(log, "w", encoding="utf-8"), terminal]
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers, force=True)
    try:
        step_module(rule).run(*arguments)
    except StudyError as error:
        logging.error("Error: %s", error)
        return 1
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            logging.error("Error: the disk is full. Make room and run again; nothing is lost.")
        else:
            logging.exception("The step %s failed.", rule)
        return 1
    return 0
