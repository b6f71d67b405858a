"""Exports as downloads, and the tickets with which a browser fetches them."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from search_or_label.formats.jpeg import Jpeg
from search_or_label.formats.keywords import FLAT, read_lists
from search_or_label.workbench import access
from tests.workbench.browser import opened
from tests.workbench.studies import TOKEN

PUBLIC = "https://photos.example.org/tagging"
NO_TOKEN = {"Authorization": ""}
TWO = ["0001.jpg", "0002.jpg"]


@pytest.fixture
def client(study):
    with study.serve(public_url=PUBLIC) as served:
        served.write("labels", annotator="ann", concept="sun", present=[*TWO, "0003.jpg"])
        yield served


def ticket_for(client, name):
    return client.post("/api/download/ticket", params={"name": name}).json()["ticket"]


def fetch(client, name, ticket, path="/api/download", **headers):
    return client.get(path, params={"name": name, "ticket": ticket}, headers=NO_TOKEN | headers)


def names_in(reply):
    return zipfile.ZipFile(io.BytesIO(reply.raise_for_status().content)).namelist()


def test_a_selection_is_streamed_and_no_copy_is_written(client, study):
    photos = {"where": "sun and source:person", "but": ["0003.jpg"]}
    name, *_ = client.write("export", format="folder", photos=photos)["files"]
    reply = fetch(client, name, ticket_for(client, name), "/tagging/api/download")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert names_in(reply) == TWO
    photo = zipfile.ZipFile(io.BytesIO(reply.content)).read(TWO[0])
    assert read_lists(Jpeg(photo).xmp)[FLAT] == ["sun"]
    assert not list(study.layout.exports.rglob("*.jpg"))


def test_an_archive_has_nothing_of_an_earlier_selection(client):
    replies = [client.write("export", format="xmp", photos={"images": [image]}) for image in TWO]
    name = replies[0]["files"][0]
    assert names_in(client.get("/api/download", params={"name": name})) == ["0002.jpg.xmp"]
    earlier = {"name": name, "export": replies[0]["export"]}
    assert client.get("/api/download", params=earlier).status_code == 409


def test_a_selection_that_makes_no_sense_is_explained(client):
    for photos, status in (({"where": "sunn"}, 422), ({"images": []}, 409)):
        assert client.post("/api/export", json={"photos": photos}).status_code == status


def test_a_ticket_is_for_one_download_once_and_not_for_long(client, monkeypatch):
    table, other = client.write("export")["files"]

    def status(name, *path, **headers):
        return fetch(client, name, ticket_for(client, table), *path, **headers).status_code

    ticket = ticket_for(client, table)
    assert [fetch(client, table, ticket).status_code for _ in range(2)] == [200, 401]
    assert fetch(client, table, "").status_code == 401
    assert status(other) == status(table, "/api/study") == 401
    assert status(table, Host="other.example") == status(table, Origin="null") == 403
    renewal = {"name": table, "ticket": ticket_for(client, table)}
    assert client.post("/api/download/ticket", params=renewal, headers=NO_TOKEN).status_code == 401
    monkeypatch.setattr(access, "TICKET_SECONDS", 0)
    assert status(table) == 401


def test_the_browser_saves_a_selection_itself(client, browser):
    script = f"{access.Access(TOKEN).assets}/handover.js"
    with opened(browser, client, view="home") as tab:
        tab.get_by_role("button", name="Export").first.wait_for()
        selection = {"photos": {"images": TWO}, "count": 2}
        tab.evaluate(f"async (s) => (await import('{script}')).exportTags(s)", selection)
        expect(tab.locator("#export-title")).to_have_text("Export 2 photos")
        with tab.expect_download() as started:
            tab.locator("#export .primary").click()
        download = started.value
        assert download.suggested_filename == "photos-selection.zip"
        assert "ticket=" in download.url
        assert TOKEN not in download.url
        assert zipfile.ZipFile(download.path()).namelist() == TWO
        with tab.expect_download() as again:
            tab.get_by_text("Download photos-selection.zip").click()
        assert zipfile.ZipFile(again.value.path()).namelist() == TWO
