"""One study being served: its store, its runs, and the session that follows their changes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from readerwriterlock.rwlock import RWLockFair

from search_or_label.errors import ConflictError, StudyError
from search_or_label.features.runtimes import prepare_for_text
from search_or_label.files import stamp_of
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.library.shards import described_shards
from search_or_label.locking import held_alone
from search_or_label.settings.concepts import Concept
from search_or_label.settings.editing import ConceptList, edit_concepts
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import Promise, StudyConfig
from search_or_label.study.inputs import Inputs
from search_or_label.terminal import explain
from search_or_label.workbench.background import BackgroundRun
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.desk import Desk
from search_or_label.workbench.dispatcher import Dispatcher
from search_or_label.workbench.finds import Finds
from search_or_label.workbench.goal import Aim, Goal
from search_or_label.workbench.goal_audit import AuditGoal
from search_or_label.workbench.goal_complete import CompleteGoal
from search_or_label.workbench.goal_model import ModelGoal
from search_or_label.workbench.hints import Hints
from search_or_label.workbench.last_run import LastRun
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.people import People
from search_or_label.workflow.plan import Summary


class Session:
    """All that is made for one state of the study: a run's results, the settings and a goal."""

    def __init__(self, collection: Collection, aim: Aim, store: LabelStore, desk: Desk) -> None:
        self.collection, live = collection, LiveLabels(collection, store)
        if aim.promise:
            self.goal: Goal = AuditGoal(aim.promise, collection, store)
        elif aim.method and collection.concepts:
            self.goal = CompleteGoal(aim.method, collection, live)
        else:
            self.goal = ModelGoal(collection, live)
        self.dispatcher = Dispatcher(collection, store, live, self.goal, desk)
        self.finds = Finds(self.dispatcher)
        self.hints = Hints(collection, live, collection.run.pictures)


class Workbench:
    """Safe to call from many threads, inside its `with` block.

    With `runs_first` it starts a run, and serves what it can until there are results.

    Attributes:
        generation: Rises whenever the session is replaced, and the page should look again.
        trouble: Why the latest change of the study could not be taken up.
    """

    def __init__(self, file: Path, aim: Aim, *, runs_first: bool = False) -> None:
        self.file, self.layout, self.aim = file, Layout(file.parent), aim
        self._usual_aim, self._runs_first = Aim(aim.method), runs_first
        self.config, self.concepts = self._read_config()
        self.run = BackgroundRun(file)
        self.generation = 0
        self.trouble: str | None = None
        self._last_run: LastRun | None = None
        self._session: Session | None = None
        self._stamps, self._lock = self._read_stamps(), RWLockFair()
        self._exits, self._session_exit = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            # Two servers would hand out the same tasks.
            refusal = "This study is already being served. Any number of people can share its link."
            if self._runs_first:
                self.layout.results.mkdir(exist_ok=True)
            else:
                self._last_run = LastRun(self.layout)
            exits.enter_context(held_alone(self.layout.server_lock, refusal))
            self.store = exits.enter_context(LabelStore(self.layout.label_store))
            self.desk, self.people = Desk(self.layout.desk), People(self.store.annotators())
            exits.callback(self.run.close)
            exits.enter_context(self._session_exit)
            if self._runs_first:
                self._take_up(results_too=True)
                self.start_run()
                if any(space.embeds_text for space in self.config.spaces):
                    threading.Thread(target=prepare_for_text, daemon=True).start()
            else:
                self._renew(self.aim)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @property
    def warnings(self) -> list[str]:
        goal = self._session and self._session.goal
        return goal.warnings if isinstance(goal, AuditGoal) else []

    @contextmanager
    def session(self) -> Iterator[Session]:
        """It is not replaced before the block ends."""
        with self.session_if_any() as session:
            if session is None:
                raise ConflictError("The photos are still being read. That is needed only once.")
            yield session

    @contextmanager
    def session_if_any(self) -> Iterator[Session | None]:
        if self._stamps != self._read_stamps():
            with self._lock.gen_wlock():
                if (stamps := self._read_stamps()) != self._stamps:
                    results_too, self._stamps = stamps[1:] != self._stamps[1:], stamps
                    self._take_up(results_too=results_too)
        with self._lock.gen_rlock():
            yield self._session

    def edit(self, change: Callable[[ConceptList], None]) -> None:
        """Change the concepts in the study's file, and serve them at once."""
        with self._lock.gen_wlock():
            if self.aim.promise:
                raise ConflictError("An audit is under way, which that would void. End it first.")
            edit_concepts(self.file, self.concepts, change)
            self._stamps = (stamp_of(self.file), *self._stamps[1:])
            self._take_up(results_too=False)

    def start_run(self) -> None:
        """The features come first, as they are all that searching and labelling need."""
        if not self._last_run and any(space.model for space in self.config.spaces):
            self.run.start("first_features")
        if self._is_early or not self.concepts:
            self.run.start("features")
        if self.concepts:
            self.run.start()

    def audit(self, promise: Promise | None) -> None:
        """Turn to an audit of this promise, or with None back to labelling."""
        with self.session():
            aim = Aim(promise=promise) if promise else self._usual_aim
        with self._lock.gen_wlock():
            self._renew(aim)

    def _take_up(self, *, results_too: bool) -> None:
        """Follow a change of the files. If that fails, what was served so far stays."""
        try:
            self.config, self.concepts = self._read_config()
            if results_too and (results := self._read_results()):
                self._last_run = results
                if self._runs_first:
                    threading.Thread(target=results.warm_up, daemon=True).start()
            self._renew(self.aim)
            self.trouble = None
        except (StudyError, OSError) as error:
            self.trouble = explain(error)

    @property
    def _is_early(self) -> bool:
        """Whether some photos have never been described."""
        return self._last_run is None or bool(self._last_run.early_shards)

    def _read_results(self) -> LastRun | None:
        with suppress(ConflictError):
            return LastRun(self.layout)
        if self._is_early and self.layout.summary.exists():
            shards = described_shards(self.layout, Summary.read(self.layout))
            return LastRun(self.layout, shards) if shards else None
        return None

    def _renew(self, aim: Aim) -> None:
        if self._last_run:
            collection = Collection(self._last_run, self.config, self.concepts)
            session = Session(collection, aim, self.store, self.desk)
            self._session_exit.close()
            self._session_exit.enter_context(session.dispatcher)
            self._session = session
        self.aim, self.generation = aim, self.generation + 1

    def _read_config(self) -> tuple[StudyConfig, list[Concept]]:
        config = read_config(self.file)
        return config, Inputs(self.layout, config, needs_concepts=False).concepts

    def _read_stamps(self) -> tuple[str | None, ...]:
        """Of the settings, of the end of a run that went well, and of a first run's growth.

        Taking up results interrupts whoever is labelling, so growth counts only when it doubles.
        """
        files = (self.file, self.layout.finished)
        grown = self.layout.features.glob("*", "[0-9]*") if not self.layout.report.exists() else ()
        doublings = (len(grown) // len(self.config.spaces)).bit_length()
        return (*(stamp_of(file) if file.exists() else None for file in files), str(doublings))
