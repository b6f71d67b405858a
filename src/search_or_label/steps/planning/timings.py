"""Planning what the labelling page has measured of people's speed."""

from dataclasses import asdict

from search_or_label.effort.pace import fit_pace, regular
from search_or_label.effort.timing import Timings
from search_or_label.files import write_json_if_changed
from search_or_label.study.config.effort import TimingSettings
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.labelling_layout import STORE, TIMED_TASKS
from search_or_label.study.store import LabelStore

FEWEST_TIMED_TASKS = 20


def with_measured_timings(config: StudyConfig) -> StudyConfig:
    """Let measured timings stand in for the paper's, unless the user has set their own."""
    if "timings" in config.model_fields_set or not STORE.exists():
        return config
    with LabelStore() as store:
        tasks = regular(store.timed_tasks().values())
    if len(tasks) < FEWEST_TIMED_TASKS:
        return config
    # Rounded, so that a few more tasks seldom make the simulations run again.
    fit = {name: float(f"{t:.2g}") for name, t in asdict(fit_pace(tasks, Timings())).items()}
    return config.model_copy(update={"timings": TimingSettings(**fit)})


def write_timed_tasks() -> None:
    """Copy the times out for the report, as jobs never open the store."""
    tasks, finds = {}, []
    if STORE.exists():
        with LabelStore() as store:
            tasks, finds = store.timed_tasks(), store.finds()
    write_json_if_changed(TIMED_TASKS, {"tasks": tasks, "finds": finds})
