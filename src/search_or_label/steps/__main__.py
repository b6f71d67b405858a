"""Run one job: `python -m search_or_label.steps RULE LOG [ARGUMENT ...]`."""

import sys

from search_or_label.launching.client import can_hand_over, hand_over

if __name__ == "__main__":
    if can_hand_over():
        sys.exit(hand_over(sys.argv[1:]))

    from search_or_label.launching.job import run_job

    sys.exit(run_job(*sys.argv[1:]))
