"""`POST /api/batches`, and what pages, looks and audits make of a batch."""

import sqlite3
from contextlib import closing

import pandas as pd

from search_or_label.commands.main import main
from search_or_label.settings.study import Promise
from search_or_label.workbench import routes_batches

SOME = ["0001.jpg", "0002.jpg", "0003.jpg"]


def post(client, photos, concept="sun", key="one-and-only", **more):
    body = {"annotator": "ann", "concept": concept, "photos": photos} | more
    return client.post("/api/batches", json=body, headers={"Idempotency-Key": key})


def by_people(client, concept="sun"):
    reply = client.read("tags", concept=concept)
    return {i for i, by in zip(reply["images"], reply["sources"], strict=True) if by == "person"}


def store_format(study):
    with closing(sqlite3.connect(study.folder / "labels.sqlite")) as store:
        return store.execute("PRAGMA user_version").fetchone()[0]


def test_a_batch_is_one_action_however_often_it_is_sent(study):
    with study.serve() as client:
        client.write("labels", annotator="ann", concept="sun", absent=["0009.jpg"])
        assert store_format(study) == 5
        first, again = (post(client, {"where": "", "but": SOME}).json() for _ in range(2))
        assert first == again == {"saved": True, "action": "one-and-only", "photos": 117}
        assert store_format(study) == 7
        assert len(by_people(client)) == 117
        assert [action["kind"] for action in client.read("actions")["actions"]] == [
            "batch",
            "correction",
        ]
        client.write("actions/latest/undo", annotator="ann")
        assert not by_people(client)
    assert study.labels("sun") == {"0009.jpg": 0}


def test_a_batch_is_not_exported_as_labels_that_somebody_has_looked_at(study, capsys):
    with study.serve() as client:
        client.write("labels", annotator="ann", concept="sun", absent=["0009.jpg"])
        post(client, {"images": SOME})
    main(["export", "--config", str(study.folder / "study.yaml"), "--format", "labels"])
    assert pd.read_csv(study.layout.exports / "labels.csv")["image"].tolist() == ["0009.jpg"]
    assert "of 3 photos is left out" in capsys.readouterr().err


def test_a_new_concept_comes_and_goes_with_its_batch(study):
    with study.serve() as client:
        assert post(client, {"images": SOME}, "kite", is_new=True).json()["photos"] == 3
        assert by_people(client, "kite") == set(SOME)
        client.write("actions/latest/undo", annotator="ann")
        assert "kite" not in [concept["name"] for concept in client.read("study")["concepts"]]
        client.write("actions/latest/redo", annotator="ann")
        assert by_people(client, "kite") == set(SOME)


def test_a_bad_batch_changes_nothing(study, monkeypatch):
    monkeypatch.setattr(routes_batches, "LARGEST_BATCH", 100)
    settings = (study.folder / "study.yaml").read_text()
    with study.serve() as client:
        for photos, concept, is_new, status in [
            ({"images": SOME}, "kite", False, 404),
            ({"images": ["no such.jpg"]}, "kite", True, 404),
            ({"images": []}, "kite", True, 422),
            ({"where": "sun and"}, "sun", False, 422),
            ({"where": ""}, "sun", False, 422),
            ({"images": SOME}, "Sun", True, 409),
        ]:
            assert post(client, photos, concept, is_new=is_new).status_code == status, photos
        assert not client.read("actions")["actions"]
    assert (study.folder / "study.yaml").read_text() == settings


def test_a_look_takes_in_neither_a_batch_nor_a_correction_of_it(trained):
    with trained.serve() as client:
        top = client.read("tags", concept="sun")["images"][:12]
        post(client, {"images": top[::2]})
        client.write("labels", annotator="ann", concept="sun", absent=[top[2]], seen=top)
    answers = trained.snapshot().record.answers
    assert set(answers["image"][answers["purpose"] == "seen"]) == set(top[1::2])


def test_a_random_page_checks_a_batch_and_takes_its_wrong_tags_away(trained):
    with trained.serve() as client:
        ranking = client.read("tags", concept="sun", view="all")["images"]
        wrong = {image for image in ranking[-100:] if (image, "sun") not in client.truth}
        post(client, {"images": sorted(wrong)})
        client.answer(check := client.task(concept="sun"))
        assert check["purpose"] == "check"
        assert by_people(client) == wrong - set(check["images"]) < wrong


def test_an_audit_asks_about_a_batch_and_its_no_removes_a_tag(trained):
    trained.configure(concepts=["sun"])
    with trained.serve() as client:
        post(client, {"where": "sun"})
        batched = by_people(client)
    with trained.serve(promise=Promise(0.8, 0.9)) as client:
        asked = (page := client.task())["images"]
        denied = min(batched.intersection(asked))
        client.answer(page, present=[image for image in asked if image != denied])
        assert batched - by_people(client) == {denied}
