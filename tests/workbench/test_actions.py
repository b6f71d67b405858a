"""The log of actions, and a concept's identity, through the HTTP routes."""

import shutil

import pytest

from tests.workbench.studies import eventually

FIRST, SECOND = "0001.jpg", "0002.jpg"


def say(client, annotator="ann", concept="sun", **said):
    return client.write("labels", annotator=annotator, concept=concept, **said)["action"]


def undo(client, annotator="ann"):
    return client.write("actions/latest/undo", annotator=annotator)


def positives(study, concept="sun"):
    return {image for image, label in study.labels(concept).items() if label}


def save(client, page, present):
    return client.answer(page, present, shown={"present": page["present"]}, version=page["version"])


def test_every_kind_of_action_is_listed_with_its_person(study, command, tmp_path):
    (table := tmp_path / "theirs.csv").write_text(f"image,concept,present\n{FIRST},tower,1\n")
    command("import", table, "--config", study.folder / "study.yaml", "--annotator", "cy")
    with study.serve() as client:
        client.answer(client.task(concept="sun"), [])
        client.answer(client.task("bob", review="sun"), [])
        say(client, absent=[FIRST])
        say(client, present=[FIRST, SECOND])
        client.write("concepts", name="kite", annotator="bob")
        client.write("concepts", "PATCH", concept="kite", name="hawk", annotator="bob")
        client.delete("/api/concepts?concept=hawk").raise_for_status()
        actions = client.read("actions")["actions"][::-1]
        assert study.labels("tower") == {FIRST: 1}
        client.write(f"actions/{actions[0]['id']}/undo", annotator="ann")
    assert study.labels("tower") == {}
    assert [(own["kind"], own["annotator"], own["text"]) for own in actions] == [
        ("import", "cy", "Imported 1 label for tower"),
        ("page", "ann", "Saved a page of sun: 0 of 12 marked"),
        ("review", "bob", "Reviewed a page of sun: 0 of 12 marked"),
        ("correction", "ann", f"Said that {FIRST} does not show sun"),
        ("batch", "ann", "Corrected 2 photos for sun"),
        ("add", "bob", "Added the concept kite"),
        ("edit", "bob", "Renamed kite to hawk"),
        ("remove", "", "Removed the concept hawk"),
    ]


def test_a_review_that_is_saved_again_leaves_a_colleagues_later_word(study):
    with study.serve() as client:
        page = client.task(concept="sun")
        x, other = page["images"][:2]
        client.answer(page, [x])
        save(client, client.task(review="sun"), [x])
        save(client, client.task("bob", review="sun"), [])
        again = client.read(f"task/{undo(client)['task']}")
        assert again["draft"]["present"] == []
        save(client, again, [other])
    assert positives(study) == {other}


def test_an_old_page_shows_what_stands_and_its_authors_latest_word_counts(study):
    with study.serve() as client:
        page = client.task(concept="sun")
        a, b, c = page["images"][:3]
        client.answer(page, [a])
        save(client, client.task(review="sun"), [a, b])
        old = client.read(f"task/{page['id']}")
        assert sorted(old["present"]) == sorted([a, b])
        save(client, old, [a, b, c])
        assert positives(study) == {a, b, c}
        undo(client)
    assert positives(study) == {a, b}


def test_pages_that_were_undone_come_back_once_even_past_a_change_of_concepts(study):
    with study.serve("browse") as client:
        pages = client.work(most=3)
        client.write("concepts", name="kite", annotator="ann")
        client.write("concepts", "PATCH", concept="balloon", name="airship", annotator="bob")
        assert [undo(client)["task"] for _ in range(3)] == [None, pages[2]["id"], pages[1]["id"]]
        later = [task["id"] for task in client.work(most=4)]
    assert later[:2] == [pages[1]["id"], pages[2]["id"]]
    assert len(set(later)) == 4


def test_people_who_disagree_are_both_named(study):
    with study.serve() as client:
        say(client, "ann", present=[FIRST])
        say(client, "bob", absent=[FIRST])
        assert client.read("tags", concept="sun", image=FIRST)["said"] == [
            {"ann": True, "bob": False}
        ]
        say(client, "bob", retracted=[FIRST])
    assert study.labels("sun") == {FIRST: 1}


@pytest.mark.parametrize("name", ["sun", "star"])
def test_a_concept_that_is_added_back_has_all_that_it_had(study, name):
    study.configure(
        concepts=["tower", {"name": "sun", "description": "by day", "examples": [SECOND]}]
    )
    with study.serve() as client:
        say(client, present=[FIRST])
        client.write("concepts", "PATCH", concept="sun", name="star")
        client.delete("/api/concepts?concept=star").raise_for_status()
        client.write("concepts", name=name)
    assert study.labels(name) == {FIRST: 1, SECOND: 1}
    assert study.config.concepts[-1].description == "by day"


def test_labels_follow_edits_of_the_file_unless_it_disowns_them(study):
    with study.serve() as client:
        say(client, present=[FIRST])
    study.configure(concepts=[{"name": "star", "former_names": ["sun"]}])
    assert study.labels("star") == {FIRST: 1}
    study.configure(concepts=["tower"])
    study.snapshot()
    study.configure(concepts=["star"])
    assert study.labels("star") == {FIRST: 1}
    study.configure(concepts=[{"name": "star", "former_names": []}])
    assert study.labels("star") == {}


def test_a_new_name_keeps_what_the_model_looks_for_unless_that_is_changed_too(study):
    with study.serve() as client:
        client.write("concepts", "PATCH", concept="sun", name="Days at Marys")
        assert study.config.concepts[1].spoken_name == "sun"
        client.write("concepts", "PATCH", concept="Days at Marys", name="moon", looks_for="")
        assert study.config.concepts[1].spoken_name == "moon"


def test_an_undo_that_would_cost_a_colleagues_labels_takes_back_nothing(study):
    request = {"json": {"annotator": "ann"}, "headers": {"Idempotency-Key": "one-press"}}
    with study.serve() as client:
        earlier = say(client, present=[FIRST])
        client.write("concepts", name="kite", annotator="ann")
        say(client, "bob", "kite", present=[FIRST])
        for _ in range(2):
            assert client.post("/api/actions/latest/undo", **request).status_code == 409
        assert study.labels("kite") == study.labels("sun") == {FIRST: 1}
        assert client.read("actions", annotator="ann")["undo"]["id"] == earlier
        assert undo(client)["action"] == earlier


def test_undoing_brings_back_a_concepts_settings_of_that_time(study):
    with study.serve() as client:
        client.write("concepts", name="kite", description="red", annotator="ann")
        client.delete("/api/concepts?concept=kite&annotator=ann")
        client.write("concepts", name="kite", description="blue", examples=[FIRST], annotator="ann")
        for _ in range(2):
            undo(client)
        assert study.config.concepts[-1].settings == {"name": "kite", "description": "red"}
        undo(client)
        client.write("concepts", name="kite")
        assert study.config.concepts[-1].settings == {"name": "kite"}


def test_a_rename_does_not_mix_in_the_labels_of_a_concept_that_is_gone(study):
    with study.serve() as client:
        say(client, concept="tower", present=[FIRST])
        study.configure(concepts=["sun"])
        reply = client.patch("/api/concepts", json={"concept": "sun", "name": "tower"})
    assert (reply.status_code, study.labels("sun")) == (409, {})


def test_a_page_that_comes_back_has_its_own_marks_and_leaves_a_colleagues_theirs(study):
    with study.serve() as client:
        page = client.task(concept="sun")
        own, theirs = page["images"][:2]
        first = client.answer(page, [own])["action"]
        say(client, "bob", present=[own])
        say(client, "bob", retracted=[own])
        say(client, "bob", present=[theirs])
        again = client.read(f"task/{undo(client)['task']}")
        assert (set(again["draft"]["present"]), again["unsure"]) == ({own, theirs}, [])
        save(client, again, [own, theirs])
        undo(client, "bob")
        assert client.post(f"/api/actions/{first}/redo").status_code == 409
    assert positives(study) == {own}


def test_what_is_meant_for_another_study_is_not_stored(study):
    with study.serve() as client:
        body = {"annotator": "ann", "concept": "sun", "present": [FIRST]}
        assert client.post("/api/labels", json=body, headers={"Study": "x"}).status_code == 421
    assert study.labels("sun") == {}


def test_photos_that_are_copied_in_are_noticed_and_a_mended_failure_is_forgotten(study):
    with study.serve() as client:
        assert client.read("run")["pending"] == []
        shutil.copy(study.folder / "photos" / FIRST, study.folder / "photos" / "new.jpg")
        assert "1 " in eventually(lambda: client.read("run")["pending"])[0]
        study.configure(labels="missing.csv", labels_complete=False)
        client.write("run")
        stopped = eventually(lambda: client.read("run"), lambda run: not run["running"])
        assert "missing.csv" in stopped["failure"]
        (study.folder / "missing.csv").write_text(f"image,concept,present\n{FIRST},sun,1\n")
        eventually(lambda: client.read("run")["failure"], lambda failure: failure is None)
