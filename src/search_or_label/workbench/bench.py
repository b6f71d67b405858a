"""One study being served: its folder, its store, its runs and its tasks."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self, TypeVar

from search_or_label.cache import digest
from search_or_label.errors import BadRequestError, ConflictError, StudyError, UnknownError
from search_or_label.features.runtimes import prepare_for_text
from search_or_label.labels.actions import Action, Sender
from search_or_label.labels.store import LabelStore
from search_or_label.locking import held_alone
from search_or_label.settings.concepts import Concept
from search_or_label.settings.editing import set_tiles
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import Promise, StudyConfig
from search_or_label.study.counting import as_query
from search_or_label.study.folder import NoFeaturesError, StudyFolder, upgrade_audits
from search_or_label.study.snapshot import Snapshot
from search_or_label.study.user_files import UserFiles, remember_names
from search_or_label.workbench.background import BackgroundRun
from search_or_label.workbench.concepts import ConceptEditor
from search_or_label.workbench.desk import NO_AUDIT, Desk
from search_or_label.workbench.dispatcher import Dispatcher
from search_or_label.workbench.goal import Aim
from search_or_label.workbench.goal_audit import AuditGoal
from search_or_label.workbench.goal_count import CountGoal
from search_or_label.workbench.people import People
from search_or_label.workbench.pictures import PhotoReader
from search_or_label.workbench.vocabulary import VocabularyEditor

Result = TypeVar("Result")

LATEST = "latest"
"""In place of an action's id: the sender's last that can be undone, or redone."""

_SECONDS_BETWEEN_WARM_UPS = 1


class Workbench:
    """Safe to call from many threads, inside its `with` block.

    With `runs_first` it starts a run, and serves what it can until there are results.
    """

    def __init__(self, file: Path, aim: Aim, *, runs_first: bool = False) -> None:
        self.file, self.folder = file, StudyFolder(file)
        self.run = BackgroundRun(file, self._inputs)
        self.layout, self._aim, self._runs_first = self.folder.layout, aim, runs_first
        self._editing, self._exits = threading.RLock(), ExitStack()
        self.id = digest(str(file.resolve()))
        """Tells this study from another that is served at the same address on another day."""
        self._turns = [threading.Lock() for _ in range(64)]
        self._refused: dict[str, tuple[str | None, str]] = {}
        """The actions that `LATEST` could not reverse, with the request's key and the reason."""
        self._is_closed, self._settings = threading.Event(), self._read_settings()

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            if not self._runs_first:
                self.folder.snapshot()
            # Two servers would hand out the same tasks.
            refusal = "This study is already being served. Any number of people can share its link."
            exits.enter_context(held_alone(self.layout.server_lock, refusal))
            self.store = exits.enter_context(LabelStore(self.layout.label_store))
            self._begin_log()
            self.concepts = ConceptEditor(self.file, self.store, lambda: self.settings()[1])
            self.vocabulary = VocabularyEditor(self.file, self.store, lambda: self.settings()[1])
            self.desk, self.people = Desk(self.layout.desk), People(self.store.annotators())
            self.dispatcher = Dispatcher(self.folder, self.store, self.desk, self._aim.method)
            exits.callback(self.dispatcher.close)
            exits.callback(self.run.close)
            if self._aim.promise:
                self.begin_audit(self._aim.promise)
            elif self._aim.count:
                wanted, within = self._aim.count
                self.begin_count(as_query(self.snapshot(), wanted), within)
            elif self._aim.resumes_audit:
                self._resume_audit()
            if self._runs_first:
                self.start_run()
                threading.Thread(target=self._warm_up, daemon=True).start()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed.set()
        self._exits.close()

    def snapshot(self) -> Snapshot:
        if (snapshot := self.snapshot_if_any()) is None:
            raise ConflictError("The photos are still being read. That is needed only once.")
        return snapshot

    def snapshot_if_any(self) -> Snapshot | None:
        with suppress(NoFeaturesError):
            return self.dispatcher.snapshot()
        return None

    def settings(self) -> tuple[StudyConfig, list[Concept]]:
        """The last good ones, which there are before any photo is read."""
        if snapshot := self.snapshot_if_any():
            return snapshot.config, snapshot.concepts
        with suppress(StudyError):
            self._settings = self._read_settings()
        return self._settings

    def photos(self) -> PhotoReader:
        """It goes by the last reading of the folder, so a grid of pictures waits for no lock."""
        if self.folder.reading is None:
            self.snapshot()
        assert self.folder.reading
        return PhotoReader(self.folder.reading)

    def sender(self, annotator: str | None, key: str | None) -> Sender:
        return Sender(self.people.name(annotator or ""), key)

    def once(self, key: str | None, act: Callable[[], Result]) -> Result | str:
        """Act, unless a request with this key has done so before. Then return its action."""
        if key is None:
            return act()
        # A repeat may arrive while the first is still at work.
        with self._turns[hash(key) % len(self._turns)]:
            return self.store.actions.done_for(key) or act()

    def edit(self, key: str | None, change: Callable[[ConceptEditor], Result]) -> Result | str:
        """Change the concepts in the study's file. The next request sees them."""

        def in_turn() -> Result:
            with self._editing:
                return change(self.concepts)

        return self.once(key, in_turn)

    def next_in_line(self, annotator: str, *, undo: bool) -> Action | None:
        """The action that `LATEST` means. One that has been refused no longer holds up the rest."""
        find = self.store.actions.to_undo if undo else self.store.actions.to_redo
        actions = find(annotator, len(self._refused) + 1)
        return next((action for action in actions if action.id not in self._refused), None)

    def reverse(self, wanted: str, sender: Sender, *, undo: bool) -> str:
        """Undo or redo an action, and return its id."""

        def reverse_the_latest(_: ConceptEditor) -> str:
            for key, reason in self._refused.values():
                if key and key == sender.key:
                    raise ConflictError(reason)
            if (action := self.next_in_line(sender.annotator, undo=undo)) is None:
                raise UnknownError(f"There is nothing to {'undo' if undo else 'redo'}.")
            try:
                return self._reverse(action, sender, undo=undo)
            except (BadRequestError, ConflictError) as error:
                self._refused[action.id] = sender.key, str(error)
                raise

        if wanted == LATEST:
            return self.edit(sender.key, reverse_the_latest)
        log = self.store.actions
        return self.edit(sender.key, lambda _: self._reverse(log[wanted], sender, undo=undo))

    def start_run(self) -> None:
        """The features come first, as they are all that searching, labelling and exporting need."""
        (config, concepts), snapshot = self.settings(), self.snapshot_if_any()
        if snapshot is None and any(space.model for space in config.spaces):
            self.run.start("first_features")
        if snapshot is None or snapshot.collection.to_come or not concepts:
            self.run.start("features")
        if concepts:
            self.run.start()

    def turn_tiles_on(self, space: str, tiles: int) -> None:
        """Labelling goes on meanwhile, and the tags go by the tiles once all are made."""
        with self._editing:
            if space not in (listed.name for listed in read_config(self.file).spaces):
                raise UnknownError("The study has no such space.")
            set_tiles(self.file, space, tiles)
        self.start_run()

    def begin_audit(self, promise: Promise) -> None:
        """Turn to the audit of a promise: one that is unfinished or still stands, or a new one."""
        with self._editing:
            snapshot, _ = self.folder.read()
            record = snapshot.audit_of(promise, self.store)
            audit = record.number or self.store.samples.add_audit(record)
            self.desk.turn_to(audit)
            self.dispatcher.turn_to(AuditGoal(audit))

    def begin_count(self, query: str, within: float) -> None:
        """Turn to the sample for a query."""
        snapshot, goal = self.snapshot(), CountGoal(query, within, self.store)
        if not goal.concepts(snapshot):
            raise BadRequestError("That names no concept, so its count needs no answers.")
        self.dispatcher.turn_to(goal)

    def carry_on(self) -> None:
        """Past the budget, or in an audit past its proof."""
        snapshot, goal = self.snapshot(), self.dispatcher.goal
        if not isinstance(goal, AuditGoal):
            self.desk.carry_on(snapshot.config.budget_hours)
        elif (audit := goal.placed(snapshot).audit).offer.tags:
            self.dispatcher.turn_to(AuditGoal(goal.audit, audit.going_on()))

    def leave_sample(self) -> None:
        """Go back to labelling. An audit or a count keeps its answers, to go on from."""
        if not isinstance(self.dispatcher.goal, CountGoal):
            self.desk.turn_to(NO_AUDIT)
        self.dispatcher.turn_to(None)

    def _reverse(self, action: Action, sender: Sender, *, undo: bool) -> str:
        if not undo and self.store.actions.is_replaced(action):
            raise ConflictError("That page has been saved again since. Undo that first.")
        if undo == (action.undone_by is None):
            editor = self.vocabulary if action.kind == "vocabulary" else self.concepts
            editor.reverse(action, undo=undo)
        self.dispatcher.reverse([action], sender, undo=undo)
        self._refused.pop(action.id, None)
        return action.id

    def _begin_log(self) -> None:
        """A store whose audits still wait for a run gets its log with the next action."""
        upgrade_audits(self.layout, self.store)
        if not self.store.has_unnamed_audits:
            self.store.actions.begin()
            # The store may be new, and must know the terms before the file can be edited.
            remember_names(self.layout, self._settings[1])

    def _inputs(self) -> object:
        """Changes when the user has changed what a run reads."""
        self.snapshot_if_any()
        return self.folder.stamps()

    def _resume_audit(self) -> None:
        snapshot = self.snapshot_if_any()
        if snapshot is None or not snapshot.record.audits or self.desk.audit == NO_AUDIT:
            return
        in_hand = self.desk.audit or snapshot.record.audits[-1].number
        for placed in snapshot.tags.placed_audits:
            if placed.record.number == in_hand and placed.audit.outcome == "open":
                self.dispatcher.turn_to(AuditGoal(in_hand))

    def _warm_up(self) -> None:
        """Do now what the first search and the first new concept would wait for."""
        if any(space.embeds_text for space in self._settings[0].spaces):
            prepare_for_text()
        while not self._is_closed.is_set():
            with suppress(StudyError, OSError):
                collection = self.snapshot().collection
                collection.search.warm_up()
                if not collection.to_come:
                    return
            self._is_closed.wait(_SECONDS_BETWEEN_WARM_UPS)

    def _read_settings(self) -> tuple[StudyConfig, list[Concept]]:
        config = read_config(self.file)
        return config, UserFiles(self.layout, config, needs_concepts=False).concepts
