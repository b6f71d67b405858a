"""Colleagues, machines and related concepts, through the routes."""

import subprocess
import sys

from search_or_label.asking.tasks import BrowseTask
from search_or_label.labels.records import Judgement
from search_or_label.library.library import Photo
from search_or_label.workbench.dispatcher import suited_to
from search_or_label.workbench.questions import Assignment
from tests.web.stand_in import StandIn, as_json
from tests.workbench.studies import CONCEPTS, PHOTOS
from tests.workflow.studies import ROOT


def test_a_review_outranks_two_colleagues(study):
    photo = Photo("0001.jpg")
    with study.store() as store:
        store.add({name: [Judgement(photo, "sun", 1)] for name in ("bob", "cy")})
    with study.serve("browse") as client:
        client.answer(client.task(review="sun"), [])
    assert study.labels("sun") == {photo.image: 0}


def test_nobody_is_asked_about_a_child_where_its_parent_is_absent(study):
    study.configure(concepts=["balloon", {"name": "sun", "parent": "balloon"}, "tower"])
    study.plan()
    with study.serve("hybrid") as client:
        denied = set()
        while (task := client.task())["mode"] != "done":
            assert task["concept"] != "sun" or denied.isdisjoint(task["images"])
            client.answer(task)
            if task["concept"] == "balloon":
                denied |= set(task["images"]) - set(client.true_answer(task))
        assert (task["reason"], len(denied) > 50) == ("finished", True)
    assert denied <= {image for image, label in study.labels("sun").items() if label == 0}


def test_a_second_look_goes_to_a_colleague_if_there_is_one():
    again, fresh = (
        Assignment(BrowseTask(0, (n,), who), "model") for n, who in enumerate(["ann", None])
    )
    for people, annotator, expected in ((2, "ann", fresh), (2, "bob", again), (1, "ann", again)):
        assert suited_to(annotator, [again, fresh], people) == expected


def test_a_machine_takes_no_task_or_time_from_people_and_goes_on_after_a_restart(study):
    with study.serve() as client:
        first = client.task("robot", kind="machine")
        assert client.task("robot", kind="machine") == first
        client.answer(first)
        assert client.progress()["seconds_spent"] == 0
        assert client.progress()["people"] == ["ann"]
    with study.serve() as client:
        asked = len(first["images"])
        while (task := client.task("robot", kind="machine"))["mode"] != "done":
            client.answer(task)
            asked += len(task["images"])
    assert asked == PHOTOS * len(CONCEPTS)
    assert study.labels("sun") == {}


def test_the_example_labels_through_an_openai_compatible_endpoint(study):
    with StandIn() as endpoint, study.serve() as client:
        replies = ["Yes.", "**No**", "Not sure"] * 4
        endpoint.script["/v1/chat/completions"] = [
            as_json({"choices": [{"message": {"content": reply}}]}) for reply in replies
        ]
        command = [sys.executable, ROOT / "examples/label_with_a_model.py", client.address]
        command += ["--endpoint", f"{endpoint.url}/v1", "--model", "stand-in", "--pages", "1"]
        said = subprocess.check_output(command, text=True, env={"OPENAI_API_KEY": "k"})
        assert said == "balloon: 4 of 12\n"
        assert {request.headers["Authorization"] for request in endpoint.requests} == {"Bearer k"}
    with study.store() as store:
        answers = store.read().answers
    assert sorted(answers["state"]) == [-1] * 4 + [0] * 4 + [1] * 4
    assert set(zip(answers["annotator"], answers["purpose"], strict=True)) == {
        ("stand-in", "machine")
    }


def test_typing_a_child_gives_its_parent(study):
    study.configure(concepts=[{"name": "balloon", "parent": "sun"}, "sun", "tower"])
    study.plan()
    with study.serve("tag") as client:
        client.answer(task := client.task(), ["balloon"])
    assert [study.labels(name)[task["images"][0]] for name in CONCEPTS] == [1, 1, 0]
