"""`POST /api/labels`: corrections, what was seen with them, and withdrawals."""

import pytest
from playwright.sync_api import expect

from tests.workbench.browser import opened


def say(client, **said):
    return client.write("labels", annotator="ann", concept="sun", **said)


def sun(study):
    snapshot = study.snapshot()
    return snapshot.tags[snapshot.collection.concept_named("sun")], snapshot.library.images


def test_a_look_checks_the_figures_and_makes_no_labels(trained):
    with trained.serve() as client:
        shown = client.read("tags", concept="sun", view="all", limit=200)
        truth = {image: (image, "sun") in client.truth for image in shown["images"]}
        tagged = dict(zip(shown["images"], map(bool, shown["sources"]), strict=True))
        errors = [image for image in truth if truth[image] != tagged[image]]
        assert len(errors) >= 3
        for image in errors:
            say(client, **{"present" if truth[image] else "absent": [image]})
        assert client.read("quality", concept="sun")["concepts"][0]["basis"] == "guess"
        say(client, seen=shown["images"])
        (stated,) = client.read("quality", concept="sun")["concepts"]
        finds = client.read("tags", concept="sun")["images"]
    assert trained.labels("sun").keys() == set(errors)
    assert not sun(trained)[0].labels.handpicked.any()
    assert stated["basis"] == "labels"
    right = sum((image, "sun") in trained.truth for image in finds) / len(finds)
    assert stated["precision"] == pytest.approx(right, abs=0.05)


def test_a_correction_from_outside_the_stretch_that_was_seen_stays_handpicked(trained):
    with trained.serve() as client:
        ranking = client.read("tags", concept="sun", view="all")["images"]
        say(client, absent=[ranking[0], ranking[10]], present=[ranking[400]], seen=ranking[1:10])
    tags, images = sun(trained)
    assert images[tags.labels.handpicked].tolist() == [ranking[400]]


def test_a_withdrawal_brings_back_the_tags_as_they_were(trained):
    with trained.serve() as client:
        before = client.read("tags", concept="sun")
        say(client, absent=before["images"][:2], seen=before["images"][2:6])
        say(client, withdrawn=before["images"][:2])
        assert client.read("tags", concept="sun") == before
    assert trained.labels("sun") == {}


@pytest.mark.parametrize(
    ("more", "status"), [({"withdrawn": ["0001.jpg"]}, 422), ({"seen": ["no such.jpg"]}, 404)]
)
def test_a_bad_request_stores_nothing(study, more, status):
    with study.serve() as client:
        body = {"annotator": "ann", "concept": "sun", "present": ["0001.jpg"]} | more
        assert client.post("/api/labels", json=body).status_code == status
    assert study.snapshot().record.answers.empty


def test_examples_are_tagged_and_exported_as_labels(trained, command):
    trained.configure(concepts=["sun", {"name": "zorblax", "examples": ["0001.jpg", "0002.jpg"]}])
    config, out = trained.folder / "study.yaml", trained.folder / "out.csv"
    command("export", "--config", config, "--out", out)
    rows = [row for row in out.read_text().splitlines() if "zorblax" in row and "person" in row]
    assert [row.split(",")[0] for row in rows] == ["0001.jpg", "0002.jpg"]
    command("export", "--config", config, "--format", "labels", "--out", out)
    assert out.read_text().splitlines()[1:] == ["0001.jpg,zorblax,1", "0002.jpg,zorblax,1"]


def test_the_page_sends_what_was_passed_over_and_a_second_click_retracts(browser, trained):
    with trained.serve() as client, opened(browser, client, view="concept&name=sun") as tab:
        expect(tab.locator(".standing")).to_contain_text("not checked yet")
        expect(tab.locator(".standing")).not_to_contain_text("%")
        ranking = client.read("tags", concept="sun")["images"]
        with tab.expect_response("**/api/labels?*") as first:
            tab.get_by_label("Does not show sun").nth(2).click()
        expect(tab.get_by_role("button", name="Show the new order")).to_be_in_viewport()
        with tab.expect_response("**/api/labels?*"):
            tab.get_by_label("Does not show sun").nth(2).click()
        sent = first.value.request.post_data_json
    assert sent["absent"] == [ranking[2]]
    assert sent["seen"] == sent["seen_tagged"] == ranking[:2]
    assert trained.labels("sun") == {}


def test_a_seen_photo_counts_with_the_tag_that_it_was_shown_with(trained):
    with trained.serve() as client:
        first, second = client.read("tags", concept="sun")["images"][:2]
        say(client, seen=[first, second], seen_tagged=[second])
    tags, images = sun(trained)
    left_alone = dict(zip(images, tags.labels.answers.left_alone, strict=True))
    assert (left_alone[first], left_alone[second]) == (0, 1)
