"""From queries to a manifest: what is kept, what is dropped, and what is never fetched twice."""

import hashlib
import io
import json

import pandas as pd
import pytest
from PIL import Image

from search_or_label.errors import StudyError
from search_or_label.settings.concepts import Concept
from search_or_label.settings.web import FlickrCollection
from search_or_label.web.collection import fetch_collection
from search_or_label.web.gather import BACKGROUND_QUERIES, gather
from search_or_label.web.manifest import read_manifest
from search_or_label.web.outages import EXTRA_RUNS, unfinished_runs
from search_or_label.web.pictures import LONGER_SIDE, modest_copy
from search_or_label.web.sources.base import Hit, Wanted
from tests.web import stand_in
from tests.web.stand_in import Answer, busy, encoded, html_page, notice, picture, redirect


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "downloads" / "cat"


@pytest.fixture
def fetch(host, settings, folder):
    """Gather a list of paths on the image host, and return the manifest."""

    def fetch(paths, **given):
        wanted = Wanted(["cat"], 1000, [Hit(host.url + path) for path in paths])
        return gather(wanted, settings(file="urls.csv", **given), folder).manifest

    return fetch


def images(count):
    return [f"/img/{number}" for number in range(count)]


def test_the_manifest_accounts_for_every_link(host, fetch, folder):
    cases = [
        (Answer(picture(0), headers={"Content-Disposition": "filename=../../x"}), "kept"),
        (html_page(404), "dead link"),
        (html_page(), "not an image"),
        (Answer(picture(1, (400, 300))[:2000]), "not an image"),
        (Answer(picture(0)), "duplicate"),
        (redirect("/img/photo_unavailable.png"), "placeholder"),
        (redirect("/img/removed_tree.jpg"), "kept"),
        (Answer(notice()), "placeholder"),
        (Answer(notice()), "placeholder"),
        (Answer(picture(2, (1, 1), "GIF")), "placeholder"),
        *[(Answer(picture("logo")), "placeholder")] * 5,
        (Answer(picture(3), headers={"X-Robots-Tag": "noindex, NoAI"}), "opted out"),
        (Answer(encoded(Image.new("1", (9000, 9000)), "PNG")), "too large"),
        (Answer(picture(4, kind="WEBP")), "kept"),
    ]
    host.routes = {f"/{number}.exe": answer for number, (answer, _) in enumerate(cases)}
    host.script["/0.exe"] = [busy(0)]
    manifest = fetch(list(host.routes))

    assert manifest["outcome"].tolist() == [outcome for _, outcome in cases]
    first, _, last = manifest[manifest["file"] != ""].itertuples()
    assert first.sha256 == hashlib.sha256(picture(0)).hexdigest()
    assert (folder / first.file).read_bytes() == picture(0)
    assert (first.file, last.file[-5:]) == (f"images/{first.sha256[:20]}.jpg", ".webp")
    assert "host busy (HTTP 429); " in first.attempts
    assert read_manifest(folder / "manifest.csv")["outcome"].tolist() == list(manifest["outcome"])


def test_a_large_photo_is_stored_upright_and_small():
    exif = Image.Exif()
    exif[0x0112] = 6
    stored, suffix = modest_copy(picture(0, (2048, 1024), exif=exif))
    with Image.open(io.BytesIO(stored)) as image:
        assert (image.size, suffix) == ((LONGER_SIDE // 2, LONGER_SIDE), ".jpg")
        assert 0x0112 not in image.getexif()


@pytest.mark.parametrize(
    ("mode", "level", "kind", "pixel"),
    [
        ("I;16", 128 * 257, "PNG", (128, 128, 128)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("LA", (9, 0), "PNG", (0, 0, 0, 0)),
        ("1", 1, "TIFF", (255, 255, 255)),
    ],
)
def test_shrinking_keeps_the_colours_of_unusual_modes(mode, level, kind, pixel):
    stored, _ = modest_copy(encoded(Image.new(mode, (600, 600), level), kind))
    assert Image.open(io.BytesIO(stored)).getpixel((5, 5)) == pytest.approx(pixel, abs=3)


def test_only_new_links_lost_files_and_what_was_no_image_are_fetched(host, fetch, folder):
    host.routes["/page"] = html_page()
    before = fetch([*images(4), "/dead", "/page"])
    (folder / before["file"][2]).unlink()
    host.requests.clear()
    after = fetch(["/dead", "/page", *images(5)])
    assert sorted(host.paths()) == ["/img/2", "/img/4", "/page"]
    assert after["outcome"].tolist() == ["dead link", "not an image"] + ["kept"] * 5


def test_a_line_cut_off_by_a_kill_costs_one_download(host, fetch, folder):
    fetch(images(6))
    journal = folder / "attempts.jsonl"
    journal.write_bytes(journal.read_bytes()[:-30])
    for _ in range(2):
        assert set(fetch(images(6))["outcome"]) == {"kept"}
    assert len(host.requests) == 6 + 1


@pytest.mark.parametrize(
    ("first_line", "message"), [(json.dumps({"format": 99}), "format 99"), ("junk", "damaged")]
)
def test_a_store_that_cannot_be_read_is_left_as_it_is(first_line, message, fetch, folder):
    folder.mkdir(parents=True)
    (folder / "attempts.jsonl").write_text(f"{first_line}\n")
    with pytest.raises(StudyError, match=message):
        fetch(images(1))
    assert (folder / "attempts.jsonl").read_text() == f"{first_line}\n"


@pytest.mark.parametrize(
    ("strict", "outcome"),
    [({"allow_private": False}, "private address"), ({"max_megabytes": 1e-4}, "too large")],
)
def test_a_link_that_a_setting_refused_is_tried_when_it_changes(strict, outcome, fetch):
    assert set(fetch(images(6), **strict)["outcome"]) == {outcome}
    assert set(fetch(images(6))["outcome"]) == {"kept"}


def test_a_busy_link_asks_for_more_runs_but_not_for_ever(host, fetch, folder):
    host.routes["/img/0"] = html_page(503)
    for run in range(1, EXTRA_RUNS + 2):
        assert fetch(images(30))["outcome"][0] == "host busy"
        assert unfinished_runs(folder) == min(run, EXTRA_RUNS)
    del host.routes["/img/0"]
    assert fetch(images(30))["outcome"][0] == "kept"


def test_what_was_no_image_asks_for_one_more_run(host, fetch, folder):
    host.script["/img/0"] = [html_page()]
    host.routes["/img/1"] = Answer(b"garbled")
    outcomes = [fetch(images(60))["outcome"][:2].tolist() for _ in range(2)]
    assert outcomes == [["not an image"] * 2, ["kept", "not an image"]]
    assert unfinished_runs(folder) == 1


def test_a_few_busy_links_among_many_do_not_ask_for_another_run(host, fetch, folder):
    host.routes["/img/0"] = html_page(503)
    assert fetch(images(60))["outcome"][0] == "host busy"
    assert unfinished_runs(folder) == 0


def test_dead_links_are_data_however_many(fetch, folder):
    assert set(fetch([f"/dead/{number}" for number in range(20)])["outcome"]) == {"dead link"}
    assert unfinished_runs(folder) == 0


@pytest.mark.parametrize(
    "answer", [html_page(503), html_page(403), html_page(), stand_in.cut_off()]
)
def test_an_outage_is_an_error_for_as_long_as_it_lasts(answer, host, fetch):
    host.routes = dict.fromkeys(images(8), answer)
    for _ in range(EXTRA_RUNS + 2):
        with pytest.raises(StudyError, match=r"8 of 8 downloads.*run again"):
            fetch(images(8))
    host.routes.clear()
    assert set(fetch(images(8))["outcome"]) == {"kept"}


def test_an_old_list_with_many_unreachable_links_is_accepted_in_the_end(host, fetch):
    host.routes = dict.fromkeys(images(6), stand_in.cut_off())
    for _ in range(EXTRA_RUNS):
        with pytest.raises(StudyError, match="6 of 9"):
            fetch(images(9))
    assert (fetch(images(9))["outcome"] == "kept").sum() == 3


def test_flickr_placeholders_missing_sizes_and_a_throttling_image_host(start, settings, folder):
    flickr = start("flickr", 40)
    flickr.remove("cat", 1)
    flickr.without_sizes = {2, 3}
    web = settings(source="flickr", base_url=flickr.url)
    flickr.throttle_images(after=10)
    with pytest.raises(StudyError, match="host busy"):
        gather(Wanted(["cat"], 40), web, folder)
    flickr.throttle_images(after=10_000)
    outcomes = gather(Wanted(["cat"], 40), web, folder).manifest["outcome"].tolist()
    assert outcomes == ["kept", "placeholder", "not a web link", "not a web link"] + ["kept"] * 36
    assert len(flickr.searches()) == 1


def test_the_licence_filter_drops_a_hit_before_it_is_fetched(start, settings, folder, host):
    commons = start("commons", 10)
    web = settings(base_url=commons.url, licences=["by-sa", "pdm"])
    manifest = gather(Wanted(["cat"], 10), web, folder).manifest
    assert manifest["outcome"].tolist() == ["kept", "kept", "licence"] * 3 + ["licence"]
    assert sum(path.startswith("/img/") for path in host.paths() + commons.paths()) == 6


def test_several_sources_take_turns_and_one_gives_the_count(start, settings, folder):
    services = {"openverse": start("openverse", 2), "commons": start("commons", 777)}
    web = settings(source=list(services), base_url={n: s.url for n, s in services.items()})
    gathered = gather(Wanted(["cat"], 6), web, folder)
    assert gathered.manifest["source"].tolist() == [*services] * 2 + ["commons"] * 2
    assert gathered.hit_count == 777


def test_the_background_draws_evenly_on_its_queries(start, settings, folder):
    commons = start("commons")
    gathered = gather(Wanted(BACKGROUND_QUERIES, 40), settings(base_url=commons.url), folder)
    drawn = gathered.manifest["url"].str.split("/").str[4].value_counts().to_dict()
    assert (drawn, gathered.hit_count) == (dict.fromkeys(BACKGROUND_QUERIES, 2), None)


def test_a_flickr_collection_keeps_ids_tags_and_credits(start, folder, host):
    flickr = start("flickr", 50)
    flickr.remove("brooklynbridge", 1)
    options = {"base_url": flickr.url, "allow_private": True, "requests_per_second": 1e6}
    collection = FlickrCollection(source="flickr", per_concept=4, **options)
    concepts = [Concept(name="Brooklyn Bridge"), Concept(name="guggenheim")]
    fetch_collection(collection, concepts, folder)

    bridge = [f"{flickr.photo({'tags': 'brooklynbridge'}, n)['id']}.jpg" for n in (0, 2, 3)]
    tags = pd.read_csv(folder / "tags.csv").groupby("tag")["image"].agg(list)
    assert tags["brooklyn_bridge"] == bridge
    assert sorted(path.name for path in (folder / "photos").iterdir()) == sorted(tags["nyc"])
    assert len(tags["'=2006"]) == len(pd.read_csv(folder / "credits.csv")) == 7

    asked = len(host.requests), len(flickr.requests)
    fetch_collection(collection, concepts[:1], folder)
    assert sorted(path.name for path in (folder / "photos").iterdir()) == bridge
    assert (len(host.requests), len(flickr.requests)) == asked
