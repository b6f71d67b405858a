"""The time that people have put into the labelling page, as the plan has it."""

from search_or_label.effort.timing import SECONDS_PER_HOUR
from search_or_label.files import read_json
from search_or_label.study.labelling_layout import TIMED_TASKS
from search_or_label.study.plan import read_setting
from search_or_label.study.store_records import BUDGETED, TimedTask


def read_timed_tasks() -> dict[str, TimedTask]:
    return {task: TimedTask(*columns) for task, columns in read_json(TIMED_TASKS)["tasks"].items()}


def budget_hours_left() -> float:
    spent = sum(task.seconds for task in read_timed_tasks().values() if task.purpose in BUDGETED)
    return max(0.0, read_setting("budget_hours") - spent / SECONDS_PER_HOUR)
