"""Where the files of labelling lie, relative to the study's folder."""

from pathlib import Path

from search_or_label.study import layout

STORE = Path("labels.sqlite")
TIMED_TASKS = layout.PLAN / "timed_tasks.json"
SERVER_LOCK = layout.RESULTS / ".labelling.lock"
