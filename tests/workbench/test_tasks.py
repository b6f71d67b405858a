"""Handing out tasks and taking answers, through the HTTP routes."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest

from search_or_label.asking.policy import BudgetPolicy
from search_or_label.labels.records import Judgement
from search_or_label.library.library import Photo
from search_or_label.papers.yan.hybrid import Hybrid
from search_or_label.papers.yan.methods import METHODS, Browsing
from search_or_label.workbench.leases import Leases
from tests.workbench.studies import CONCEPTS, PHOTOS, eventually


def cells_of(tasks):
    return [(image, task["concept"]) for task in tasks for image in task["images"]]


def positives(study):
    return {(image, c) for c in CONCEPTS for image, label in study.labels(c).items() if label}


@pytest.fixture
def an_hour_passes(monkeypatch):
    now = [0]
    monkeypatch.setattr(Leases.__init__, "__defaults__", (lambda: now[0],))
    return lambda: now.__setitem__(0, now[0] + 3600)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_completes_the_labels_across_a_restart(study, method):
    with study.serve(method) as client:
        tasks = client.work(most=7)
        on_screen = client.task()
    with study.serve(method) as client:
        assert client.task() == on_screen | {"suggestions": client.task()["suggestions"]}
        tasks += client.work()
        assert client.task()["reason"] == "finished"
        progress = client.progress()
    assert max(Counter(cells_of(tasks)).values()) == 1
    assert (progress["share_done"], progress["seconds_left"]) == (1, 0)
    assert positives(study) == study.truth
    assert study.plan().complete == CONCEPTS


def test_people_at_work_together_never_get_the_same_photo_and_concept(study):
    with study.serve("hybrid") as client, ThreadPoolExecutor() as pool:
        tasks = [task for own in pool.map(client.work, "wxyz") for task in own] + client.work()
    assert sorted(Counter(cells_of(tasks)).values()) == [1] * PHOTOS * len(CONCEPTS)


def test_a_task_stays_the_same_until_it_is_answered(study):
    with study.serve("browse") as client:
        first = client.task()
        second = client.task(after=first["id"])
        assert client.task() == first != second
        assert client.answer(first) == {"saved": True, "repeated": False, "action": ANY}
        assert client.answer(first) == {"saved": True, "repeated": True, "action": None}
        assert client.task() == second
        once = 0.5 * (12 + len(client.true_answer(first)))
        assert client.progress()["seconds_spent"] == once


def test_an_abandoned_task_goes_to_the_next_person(study, an_hour_passes):
    with study.serve("browse") as client:
        left = client.task("gone")
        client.work()
        assert client.task()["reason"] == "others_at_work"
        an_hour_passes()
        (taken_over,) = client.work()
        assert cells_of([taken_over]) == cells_of([left])
        assert client.task()["reason"] == "finished"


def test_a_late_answer_still_counts_and_is_not_asked_again(study, an_hour_passes):
    with study.serve("browse") as client:
        left = client.task("late")
        an_hour_passes()
        client.progress()
        client.answer(left)
        assert set(cells_of(client.work())).isdisjoint(cells_of([left]))
    assert positives(study) == study.truth


def test_an_answer_is_understood_by_the_next_server_whatever_its_goal(study):
    with study.serve("tag") as client:
        task = client.task()
    with study.serve() as client:
        client.answer(task, ["sun"])
    assert study.labels("sun") == {task["images"][0]: 1}


def test_undo_takes_the_answer_back_and_asks_again(study):
    with study.serve("browse") as client:
        task = client.task()
        client.answer(task, task["images"])
        following = client.task()
        client.post(f"/api/task/{task['id']}/undo").raise_for_status()
        assert study.labels(task["concept"]) == {}
        assert client.task() == task | {"draft": {"present": ANY, "unsure": [], "seconds": 0}}
        assert sorted(client.task()["draft"]["present"]) == sorted(task["images"])
        client.answer(task, [], unsure=task["images"][:2])
        assert client.task() == following
        assert sum(concept["found"] for concept in client.progress()["concepts"]) == 0
    assert study.labels(task["concept"]) == dict.fromkeys(task["images"][2:], 0)


def test_tagging_fills_in_what_is_known_and_takes_new_keywords(study):
    rows = "".join(f"{number:04}.jpg,sun,1\n" for number in range(PHOTOS))
    (study.folder / "known.csv").write_text(f"image,concept,present\n{rows}")
    study.configure(labels="known.csv", labels_complete=False)
    study.plan()
    with study.serve("tag") as client:
        task = client.task()
        assert (task["present"], sorted(task["suggestions"])) == (["sun"], ["balloon", "tower"])
        client.answer(task, ["sun", "TOWER", " red  kite "])
        assert client.read("study")["other_keywords"] == ["red kite"]
    (image,) = task["images"]
    assert (study.labels("tower"), study.labels("balloon")) == ({image: 1}, {image: 0})
    assert "red kite" in study.plan().notices[0]
    with study.store() as store:
        assert store.read().tasks[task["id"]].hits == 2
    study.configure(concepts=["Red_Kite"])
    assert study.labels("Red_Kite") == {image: 1}


def test_the_model_goal_follows_the_policy_until_the_time_is_spent(study):
    study.configure(budget_hours=0.05)
    with study.serve() as client:
        tasks = []
        while (task := client.task())["mode"] != "done":
            client.answer(task, seconds=18)
            tasks.append(task)
        assert (task["reason"], len(tasks)) == ("budget_spent", 10)
        assert {task["mode"] for task in tasks} == {"browse"}
        assert max(Counter(cells_of(tasks)).values()) == 1
    with study.serve() as client:
        assert client.task()["reason"] == "budget_spent"
        client.post("/api/carry-on").raise_for_status()
    with study.serve() as client:
        assert client.work(), "a restart has not forgotten the wish to keep going"
        assert client.task()["reason"] == "finished"


def test_the_model_goal_stops_where_the_next_step_is_done_and_has_an_ap_for_all(trained):
    with trained.serve() as client:
        assert client.work()
        assert client.task()["reason"] == "no_longer_pays"
        assert {row["next_step"] for row in client.read("quality")["concepts"]} == {"done"}
        estimates = eventually(lambda: [own["ap"] for own in client.progress()["concepts"]], all)
    assert all(0 < ap["low"] <= ap["now"] <= ap["high"] <= 1 for ap in estimates)


def test_the_policy_plans_with_the_measured_pace(study, monkeypatch):
    paces, next_pages = [], BudgetPolicy.next_pages

    def noting_the_pace(policy):
        paces.append(policy.tags.timings)
        return next_pages(policy)

    monkeypatch.setattr(BudgetPolicy, "next_pages", noting_the_pace)
    with study.serve() as client:
        client.post("/api/carry-on")
        client.work()
        theirs = client.progress()["own_timings"]
        assert client.progress("newcomer")["own_timings"]["t_n"] == 0.2
    for t_p, t_n in ((paces[-1].t_p, paces[-1].t_n), (theirs["t_p"], theirs["t_n"])):
        assert (t_p, t_n) == pytest.approx((1.0, 0.5), rel=0.1)
    assert study.plan().config.timings.t_n == pytest.approx(0.5, rel=0.1)
    study.configure(timings={"t_n": 0.3})
    assert study.plan().config.timings.t_n == 0.3


def test_nobody_waits_while_the_policy_learns(study, monkeypatch):
    learning, may_finish = threading.Event(), threading.Event()
    monkeypatch.setattr(Hybrid, "_learn", lambda *_: (learning.set(), may_finish.wait()))
    with study.serve("hybrid") as client:
        try:
            first = client.task()
            second = client.task(after=first["id"])
            client.answer(first)
            client.task(after=second["id"])
            assert learning.wait(60)
            assert len(client.work(most=1)) == 1
            assert client.progress()["share_done"] > 0
        finally:
            may_finish.set()


def test_a_failing_policy_gives_a_message_instead_of_silence(study, monkeypatch):
    monkeypatch.setattr(Browsing, "_propose", lambda _: 1 / 0)
    with study.serve("browse") as client:
        reply = client.get("/api/task?annotator=ann")
    assert reply.status_code == 503
    assert "Every answer so far is saved" in reply.json()["detail"]


def test_review_starts_with_disputes_and_outranks_the_file(study):
    study.configure(labels="labels.csv", labels_complete=True)
    suns = sorted(image for image, concept in study.truth if concept == "sun")
    with study.store() as store:
        store.add(
            {"bob": [Judgement(Photo(suns[-1]), "sun", 0), Judgement(Photo(suns[-2]), "sun", -1)]}
        )
    study.plan()
    with study.serve("hybrid") as client:
        assert client.task()["reason"] == "finished"
        page = client.task(review="Sun")
        assert list(page["notes"].items()) == [(suns[-1], "disputed"), (suns[-2], "left unsure")]
        assert page["images"][:2] == [suns[-1], suns[-2]]
        shown = [image for image in page["images"][2:] if image in suns]
        assert (page["present"], page["unsure"]) == (shown, [suns[-2]])
        assert set(client.task("eve", review="sun")["images"]).isdisjoint(page["images"])
        client.answer(page, page["images"][:-1])
        seen = list(page["images"])
        while (task := client.task(review="sun"))["mode"] != "done":
            client.answer(task)
            seen += task["images"]
        assert len(set(seen)) == len(seen) == PHOTOS - 12
    labels = study.labels("sun")
    assert labels[suns[-1]] == 1, "a review outranks the colleague whom it corrects"
    assert (labels[suns[-2]], labels[page["images"][-1]]) == (1, 0)
