"""Two people with two tabs each, lost replies and restarts, against a model of what they meant."""

import shutil
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.workbench.studies import Study

PAGE = 3
people = st.sampled_from(["ann", "bob"])
tabs = st.tuples(people, st.sampled_from([1, 2]))
places = st.integers(0, PAGE - 1)
answers = st.sampled_from([True, False, None])
picks = st.integers(0, 50)
ways = st.sampled_from(["undo", "undo", "redo"])
mishaps = st.sampled_from([None, None, None, "lost reply", "lost reply and restart"])


class Word(NamedTuple):
    """`weight` is `vote`, `verdict`, or `retraction`."""

    image: str
    weight: str
    is_present: bool | None = None


@dataclass
class Deed:
    person: str
    words: list[Word] = field(default_factory=list)
    task: str | None = None
    names: tuple[str | None, str | None] | None = None
    """Of the concept, before and after. None while the study does not list it."""
    is_undone: bool = False


class Meant:
    """What has been said of one concept: the last verdict counts, or else a page's answer."""

    def __init__(self):
        self.name, self.deeds = "sun", {}

    def standing(self, image):
        words = []
        for deed in self.deeds.values():
            for word in () if deed.is_undone else deed.words:
                if word.image == image and word.weight == "retraction":
                    words = [(person, own) for person, own in words if person != deed.person]
                elif word.image == image:
                    words.append((deed.person, word))
        return sorted(words, key=lambda said: said[1].weight == "verdict")

    def label(self, image):
        return next((word.is_present for _, word in reversed(self.standing(image))), None)

    def reviewer(self, image):
        verdicts = [person for person, word in self.standing(image) if word.weight == "verdict"]
        return verdicts[-1] if verdicts else None

    def labels(self):
        images = {word.image for deed in self.deeds.values() for word in deed.words}
        return {image: int(own) for image in images if (own := self.label(image)) is not None}

    def is_saved(self, task):
        return any(deed.task == task and not deed.is_undone for deed in self.deeds.values())

    def spoken_on_since(self, task):
        deeds = list(self.deeds.values())
        first = next((n for n, deed in enumerate(deeds) if deed.task == task), len(deeds))
        later = {word.image for deed in deeds[first:] if not deed.is_undone for word in deed.words}
        return later & self.labels().keys()

    def words_of(self, person, page, marked):
        """A mark that was changed counts. One that was left alone overrules nobody."""
        for image in page["images"]:
            state, label = image in marked, self.label(image)
            is_changed = state != (image in page["present"])
            if page["purpose"] == "review":
                if is_changed or label == state:
                    yield Word(image, "verdict", state)
                continue
            was_shown = image in self.spoken_on_since(page["id"])
            if is_changed or not was_shown:
                yield Word(image, "vote", state)
            reviewer = self.reviewer(image)
            if is_changed and label != state and reviewer and (was_shown or reviewer == person):
                yield Word(image, "verdict", state)


class Workday(RuleBasedStateMachine):
    def __init__(self, catalogued):
        super().__init__()
        self.folder, self.server = TemporaryDirectory(), ExitStack()
        self.study = Study(shutil.copytree(catalogued.folder, Path(self.folder.name, "study")))
        self.study.configure(labelling={"page_size": PAGE})
        self.meant, self.pages, self.images, self.sent, self.names = Meant(), {}, [], [], ["sun"]
        self.restart()

    def teardown(self):
        self.server.close()
        self.folder.cleanup()

    def send(self, route, body, mishap, method="POST", **query):
        """As the outbox does. Return the reply, or None if it is refused."""
        request = {"method": method, "url": f"/api/{route}", "json": body, "params": query}
        request["headers"] = {"Idempotency-Key": uuid.uuid4().hex}
        reply = self.client.request(**request)
        if mishap == "lost reply and restart":
            self.restart()
        if mishap:
            first, reply = reply, self.client.request(**request)
            assert reply.json().get("action") == first.json().get("action")
        if reply.status_code == 409 or (reply.status_code == 404 and "latest" in route):
            return None
        if reply.raise_for_status().json()["action"]:
            self.sent.append(request)
        return reply.json()

    def note(self, reply, deed):
        self.meant.deeds[reply["action"]] = deed
        if deed.names:
            self.meant.name = deed.names[1]

    def is_listed(self):
        return self.meant.name is not None

    @initialize()
    def begin(self):
        self.open_a_page(("ann", 1), reviews=False)

    @rule()
    def restart(self):
        self.server.close()
        self.client = self.server.enter_context(self.study.serve())

    @precondition(is_listed)
    @rule(tab=tabs, reviews=st.booleans())
    def open_a_page(self, tab, reviews):
        focus = {"review": self.meant.name, "again": True}
        page = self.client.task(tab[0], **focus if reviews else {"concept": self.meant.name})
        if page["mode"] != "done":
            self.pages[tab] = page
            self.images += page["images"]

    @precondition(lambda self: self.pages and self.is_listed())
    @rule(
        pick=picks,
        flipped=st.sets(places),
        meanwhile=st.lists(st.tuples(people, places, answers), max_size=2),
        mishap=mishaps,
    )
    def save_a_page(self, pick, flipped, meanwhile, mishap):
        tab = list(self.pages)[pick % len(self.pages)]
        page = self.pages.pop(tab)
        for person, place, state in meanwhile:
            self.say(person, page["images"][place % len(page["images"])], state, None)
        marked = set((page["draft"] or page)["present"])
        marked ^= {image for n, image in enumerate(page["images"]) if n in flipped}
        body = {"present": sorted(marked), "shown": {"present": page["present"]}, "version": 0}
        reply = self.send(f"task/{page['id']}", body, mishap)
        if self.meant.is_saved(page["id"]):
            assert not (reply and reply["action"]), "an old tab has overwritten an answer"
        else:
            words = list(self.meant.words_of(tab[0], page, marked))
            self.note(reply, Deed(tab[0], words, page["id"]))
        self.open_a_page(tab, reviews=bool(pick % 2))

    @precondition(is_listed)
    @rule(person=people, pick=picks, state=answers, mishap=mishaps)
    def correct(self, person, pick, state, mishap):
        self.say(person, self.images[pick % len(self.images)], state, mishap)

    def say(self, person, image, state, mishap):
        said = {True: "present", False: "absent", None: "retracted"}[state]
        body = {"annotator": person, "concept": self.meant.name, said: [image]}
        word = Word(image, "retraction" if state is None else "verdict", state)
        self.note(self.send("labels", body, mishap), Deed(person, [word]))

    @rule(person=people, pick=picks, mishap=mishaps)
    def edit_the_concept(self, person, pick, mishap):
        old, by = self.meant.name, {"annotator": person}
        if old is None:
            new = self.names[-1] if pick % 2 else "sun"
            reply = self.send("concepts", by | {"name": new}, mishap)
        elif pick % 3:
            new = f"name {uuid.uuid4().hex}"
            reply = self.send("concepts", by | {"concept": old, "name": new}, mishap, "PATCH")
        else:
            new, reply = None, self.send("concepts", None, mishap, "DELETE", concept=old, **by)
        self.note(reply, Deed(person, names=(old, new)))

    @rule(person=people, way=ways, mishap=mishaps)
    def press_the_keys(self, person, way, mishap):
        deeds = self.meant.deeds
        own = [key for key, deed in deeds.items() if deed.person == person and not deed.is_undone]
        reply = self.send(f"actions/latest/{way}", {"annotator": person}, mishap)
        if way == "undo" and own and not deeds[own[-1]].names:
            assert reply["action"] == own[-1]
        if reply:
            self.reverse(reply["action"], way)
        if reply and reply["task"] and way == "undo" and self.is_listed():
            self.pages[person, 1] = self.client.read(f"task/{reply['task']}")

    @precondition(lambda self: self.meant.deeds)
    @rule(person=people, pick=picks, way=ways, mishap=mishaps)
    def use_the_history(self, person, pick, way, mishap):
        action = list(self.meant.deeds)[pick % len(self.meant.deeds)]
        deed = self.meant.deeds[action]
        # That would be a second answer to the page, and the model knows of one.
        if way == "redo" and deed.task and self.meant.is_saved(deed.task):
            return
        if self.send(f"actions/{action}/{way}", {"annotator": person}, mishap):
            self.reverse(action, way)
        else:
            assert deed.names, "only a change to a concept can stand in the way of another"

    def reverse(self, action, way):
        deed = self.meant.deeds[action]
        if deed.names and deed.is_undone != (way == "undo"):
            self.meant.name = deed.names[way == "redo"]
        deed.is_undone = way == "undo"

    @precondition(lambda self: self.sent)
    @rule(pick=picks)
    def deliver_late(self, pick):
        self.client.request(**self.sent[pick % len(self.sent)]).raise_for_status()

    @invariant()
    def the_export_is_what_was_meant(self):
        listed = {own["name"] for own in self.client.read("study")["concepts"]}
        assert listed - {"balloon", "tower"} == {self.meant.name} - {None}
        if not self.is_listed():
            return
        self.names.append(self.meant.name)
        reply = self.client.post("/api/export", json={"format": "labels"})
        exported = {}
        if reply.is_success:
            table = pd.read_csv(self.study.layout.exports / reply.json()["files"][0])
            assert set(table["concept"]) <= {self.meant.name}
            exported = dict(zip(table["image"], table["present"], strict=True))
        assert exported == self.meant.labels()


def test_the_export_is_what_people_meant_after_every_step(catalogued):
    quick = settings(max_examples=10, stateful_step_count=40, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Workday(catalogued), settings=quick)
