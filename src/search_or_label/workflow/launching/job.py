"""Running one job in this process."""

import errno
import logging
from collections.abc import Callable
from importlib import import_module

from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.workflow.steps import RULES


def find_step(rule: str) -> Callable[..., None]:
    (module,) = (module for module, rules in RULES.items() if rule in rules)
    return getattr(import_module(f"search_or_label.workflow.steps.{module}"), rule)


def run_job(rule: str, log: str, *arguments: str) -> int:
    """Run a rule's step in the current folder, which is the study's. Return the exit status.

    The log gets everything; the terminal gets warnings and the cause of a failure.
    """
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    handlers: list[logging.Handler] = [logging.FileHandler(log, "w", encoding="utf-8"), terminal]
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers, force=True)
    try:
        find_step(rule)(Layout(), *arguments)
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
