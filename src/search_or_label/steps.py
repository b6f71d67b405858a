"""Run one job: `python -m search_or_label.steps RULE LOG [ARGUMENT ...]`."""

import sys

from search_or_label.workflow.launching.client import hand_over

if __name__ == "__main__":
    if (status := hand_over(sys.argv[1:])) is None:
        from search_or_label.workflow.launching.job import run_job

        status = run_job(*sys.argv[1:])
    sys.exit(status)
