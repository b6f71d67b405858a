"""Putting the labelling server together for the study in the current folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import FastAPI

from search_or_label.effort.timing import Timings
from search_or_label.errors import StudyError
from search_or_label.steps import labelling_inputs as inputs
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.labelling_layout import SERVER_LOCK
from search_or_label.study.store import LabelStore
from search_or_label.workbench.access import Access
from search_or_label.workbench.dispatcher import Dispatcher
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.routes import create_app


@contextmanager
def labelling_app(config: StudyConfig, method: str | None, access: Access) -> Iterator[FastAPI]:
    """Yield the app for `--goal complete` by this method, or with None for `--goal model`."""
    study, catalogue = inputs.read_last_run(config)
    with _sole_server(), LabelStore() as store:
        collection = inputs.read_collection(study, catalogue)
        pictures = inputs.read_pictures(study, catalogue)
        live = LiveLabels(collection, store)
        if method is None:
            goal = inputs.model_goal(study, catalogue, collection, live)
        else:
            goal = inputs.complete_goal(method, study, catalogue, live)
        timings = Timings(**config.timings.model_dump())
        with Dispatcher(collection, store, live, goal, config.labelling, timings) as dispatcher:
            yield create_app(dispatcher, pictures, access, Path.cwd().name)


@contextmanager
def _sole_server() -> Iterator[None]:
    """Two servers would hand out the same tasks. The lock ends with the process."""
    with SERVER_LOCK.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StudyError(
                "This study is already being served. Any number of people can share its link."
            ) from None
        yield
