"""From the page back into the workflow."""

import signal

import pytest
from PIL import Image

from search_or_label.labels.pace import forecast_seconds
from search_or_label.labels.records import TimedTask
from search_or_label.labels.timing import Timings
from search_or_label.report import labelling
from search_or_label.workflow.facts import measure_concept
from tests.workbench.studies import answers_until_killed
from tests.workflow.studies import Study as Workflow


def test_a_run_beside_the_server_redoes_only_the_labelled_concept(study):
    workflow = Workflow(study.folder)
    workflow.run()
    with study.serve("browse") as client:
        assert {task["concept"] for task in client.work(most=8)} == {"balloon"}
        jobs = workflow.run()
        assert len(client.work(most=3)) == 3
    assert {job.split("/")[1] for job in jobs if "/" in job} == {"balloon"}
    assert workflow.table("concepts.csv").set_index("concept")["judged"]["balloon"] == 96
    assert "The labelling so far" in (workflow / "results/report.html").read_text()


def test_time_on_the_page_comes_off_the_budget(study):
    with study.serve("browse") as client:
        client.answer(client.task(), seconds=900)
    with study.serve() as client:
        client.answer(client.task(), seconds=1800)
    assert study.snapshot().tags.seconds_left == 1.5 * 3600


def test_labels_follow_photos_into_another_folder(study):
    with study.serve("browse") as client:
        client.work(most=3)
    before = study.labels("balloon")
    (study.folder / "photos/moved").mkdir()
    for image in before:
        (study.folder / "photos" / image).rename(study.folder / f"photos/moved/new {image}")
    study.catalogue_photos()
    assert study.labels("balloon") == {f"moved/new {i}": label for i, label in before.items()}
    with study.serve("browse") as client:
        asked = [i for task in client.work(most=7) for i in task["images"]]
    assert not any(image.startswith("moved/") for image in asked)


def test_judged_photos_that_are_gone_or_replaced_are_counted(study):
    with study.serve("browse") as client:
        gone, also_gone, replaced, *_ = client.work(most=1)[0]["images"]
    for image in (gone, also_gone):
        (study.folder / "photos" / image).unlink()
    Image.new("RGB", (64, 48), "red").save(study.folder / "photos" / replaced)
    study.catalogue_photos()
    notes = measure_concept(study.snapshot(), 0, {}).facts["notes"]
    assert (
        "judged photos gone (2); judged photos changed since, and keeping their labels (1)" in notes
    )


def test_labels_that_a_policy_chose_are_known_as_such(study):
    with study.serve("browse") as client:
        client.work(most=11)
    chosen = [
        (labels.has_chosen_photos, labels.answered.all()) for labels in study.snapshot().labels
    ]
    assert chosen == [(True, True), (True, False), (False, False)]


def test_the_report_compares_estimated_with_true_time(study):
    assert labelling.section(study.snapshot()) is None
    with study.serve("browse") as client:
        client.work("<b>ann", most=20)
    with study.serve("tag") as client:
        client.work("bob", most=30)
    body = labelling.section(study.snapshot()).body
    marked = sum(concept != "tower" for _, concept in study.truth)
    assert f'<td class="n">{0.5 * (240 + marked):.0f} s</td>' in body
    assert "&lt;b&gt;ann" in body
    assert body.count("<img") == 2


def test_a_task_has_no_part_in_its_own_forecast():
    tasks = [
        TimedTask("a", "model", "budget", "browse", 10 + n % 5, n % 5, 20 - n % 5, 1)
        for n in range(40)
    ]
    forecast = forecast_seconds(tasks, Timings())
    assert (forecast[0], forecast[-1]) == pytest.approx((20 * 0.2, 14), rel=0.02)
    assert forecast_seconds([*tasks[:-1], tasks[-1]._replace(seconds=999)], Timings()) == forecast


def test_kills_under_load_lose_no_acknowledged_answer(study):
    """benchmarks/labelling_kills.py does this twenty times."""
    for answers in (13, 27):
        acknowledged = answers_until_killed(study, answers)
        assert len(acknowledged) >= answers
        assert acknowledged.items() <= study.labels("sun").items()


def test_ctrl_c_stops_the_command_and_names_the_next_step(study):
    with study.command("--token", "mine") as (process, client):
        assert client.address.startswith("http://127.0.0.1:")
        assert client.address.endswith("/?token=mine")
        assert client.task()["mode"] == "browse"
        process.send_signal(signal.SIGINT)
        assert "search-or-label export" in process.stdout.read()
        assert process.wait() == 0
