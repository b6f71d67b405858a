"""The workflow with downloaded web images, run by Snakemake against stand-ins."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import yaml

from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.library.shards import Listing
from search_or_label.report import downloads
from search_or_label.settings.loading import load_config
from search_or_label.study.inputs import Inputs
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.download import download
from tests.web.services import CONTACT, KEYS
from tests.web.stand_in import Answer, busy, html_page, picture

layout = Layout()

ROOT = Path(__file__).parents[2]
LOCAL = {"allow_private": True, "requests_per_second": 1e6}


@pytest.fixture(autouse=True)
def _study_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for number in range(30):
        Path(f"photos/{number}.jpg").write_bytes(picture(f"photo {number}"))


def study(web, **settings):
    return {
        "photos": "photos",
        "concepts": ["cat"],
        "spaces": ["color"],
        "web": LOCAL | web,
    } | settings


def start_snakemake(settings, *arguments):
    Path("study.yaml").write_text(yaml.safe_dump(settings))
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile"]
    return subprocess.Popen(
        [*command, "--cores", "2", "--configfile", "study.yaml"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def snakemake(settings, *arguments):
    process = start_snakemake(settings, *arguments)
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return output


def write_links(host, **counts):
    rows = [
        f"{key},{host.url}/img/{key}/{n}" for key, count in counts.items() for n in range(count)
    ]
    Path("urls.csv").write_text("\n".join(["concept,url", *rows]))


def plan(settings):
    """Plan the study, and return each concept's order."""
    keys = make_plan(layout, load_config(settings)).write().concept_keys
    return {key: layout.download_order(key).read_text() for key in [*keys, "_background"]}


def test_from_a_search_to_the_report_and_nothing_is_fetched_again(start, host, monkeypatch):
    flickr = start("flickr", 25)
    host.routes["/img/cat/1.jpg"] = html_page(404)
    host.routes["/img/cat/2.jpg"] = Answer(picture("photo 7", (96, 72)))
    host.routes["/img/cat/3.jpg"] = Answer(picture("/img/cat/0.jpg", quality=60))
    settings = study({"source": "flickr", "base_url": flickr.url, "max_results": 20})
    output = snakemake(settings)

    counts = pd.read_csv(layout.download_outcomes).query("concept == 'cat'")
    assert dict(zip(counts["outcome"], counts["links"], strict=True)) == {
        "kept": 17,
        "dead link": 1,
        "a copy of a photo in the collection": 1,
        "a duplicate of another web image": 1,
    }
    credits = pd.read_csv(layout.credits).query("concept == 'cat'")
    assert credits["creator"].tolist() == [f"User {n}" for n in (0, *range(4, 20))]
    assert pd.read_csv(layout.predictors)["web_hits"].tolist() == [25]
    assert pd.read_parquet(layout.scores("cat"))["search"].notna().all()
    assert "dead link:&nbsp;1" in layout.report.read_text(encoding="utf-8")
    key = KEYS["FLICKR_API_KEY"]
    assert key not in output
    assert not [p for p in Path().rglob("*") if p.is_file() and key.encode() in p.read_bytes()]

    requests = len(flickr.requests), len(host.requests)
    monkeypatch.delenv("FLICKR_API_KEY")
    settings["web"]["contact"] = CONTACT
    assert "Nothing to be done" in snakemake(settings, "downloads")
    shutil.rmtree("results")
    snakemake(settings, "downloads", "--forceall")
    assert (len(flickr.requests), len(host.requests)) == requests
    assert len(Listing.read(layout.downloaded_listing("cat")).images) == 19


def test_a_killed_run_resumes(host):
    write_links(host, cat=60)
    settings, halfway = study({"file": "urls.csv"}), threading.Event()

    def serve_half(request):
        if len(host.requests) > 30:
            halfway.wait(60)
        return Answer(picture(request.path))

    host.otherwise = serve_half
    process = start_snakemake(settings, "downloads")
    journal = Path("downloads/cat/attempts.jsonl")
    while not (journal.exists() and journal.read_text().count('"kept"') >= 25):
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    halfway.set()
    records = pd.read_json(journal, lines=True).dropna(subset="url")

    snakemake(settings, "downloads", "--nolock")
    fetched = Counter(host.url + path for path in host.paths())
    assert len(records) < len(fetched) == 60
    assert {fetched[url] for url in records["url"]} == {1}


def test_a_refused_search_fails_the_job_with_its_cure(start):
    searxng = start("searxng")
    searxng.formats = ["html"]
    plan(study({"source": "searxng", "base_url": searxng.url}))
    command = [sys.executable, "-m", "search_or_label.steps", "download", "log", "cat"]
    job = subprocess.run(command, capture_output=True, text=True)
    assert job.returncode == 1
    assert "search.formats" in job.stderr
    assert "Traceback" not in job.stderr
    assert not layout.downloaded_listing("cat").exists()


def test_an_order_changes_only_with_its_own_concept(host):
    write_links(host, cat=2, dog=2, _background=2)
    before = plan(study({"file": "urls.csv"}, concepts=["cat", "dog"]))
    write_links(host, cat=2, dog=3, owl=1, _background=2)
    after = plan(study({"file": "urls.csv", "timeout_seconds": 5}, concepts=["cat", "dog", "owl"]))
    assert [key for key in after if after[key] != before.get(key)] == ["dog", "owl"]


def test_a_busy_host_is_tried_again_by_the_next_run_and_then_left_alone(host):
    write_links(host, cat=12)
    settings, orders = study({"file": "urls.csv"}), []
    host.script["/img/cat/0"] = [busy(0)] * 5
    for kept in (11, 12):
        orders.append(plan(settings)["cat"])
        layout.downloaded_listing("cat").unlink(missing_ok=True)
        download(layout, "cat")
        assert len(Listing.read(layout.downloaded_listing("cat")).images) == kept
    assert orders[0] != orders[1] == plan(settings)["cat"]


def test_deleting_a_concepts_downloads_asks_for_them_afresh(host):
    write_links(host, cat=2)
    settings = study({"file": "urls.csv"})
    before = plan(settings)
    download(layout, "cat")
    assert plan(settings) == before
    shutil.rmtree(layout.downloads_of("cat"))
    after = plan(settings)
    assert [key for key in after if after[key] != before[key]] == ["cat"]
    download(layout, "cat")
    assert plan(settings) == after
    assert len(host.requests) == 4


def test_a_new_query_is_searched_but_a_new_name_is_not(start):
    commons = start("commons", 3)
    web = {"base_url": commons.url, "contact": CONTACT}
    renamed = {"name": "moggy", "former_names": ["cat"]}
    for concept in ({"name": "cat"}, renamed | {"query": "cat"}, renamed | {"query": "tabby"}):
        plan(study(web, concepts=[concept]))
        download(layout, concept["name"])
    assert [asked["gsrsearch"].split()[1] for asked in commons.searches()] == ["cat", "tabby"]
    listing = Listing.read(layout.downloaded_listing("moggy"))
    assert Path(listing.paths[0]).read_bytes() == picture("/img/tabby/0/330px")


def test_a_folder_and_a_table_of_relative_links_make_one_shard(host):
    Path("web/cat").mkdir(parents=True)
    Path("web/cat/mine.jpg").write_bytes(picture("mine"))
    Path("urls.csv").write_text("concept,url\nCat,a.jpg\n")
    plan(study({"folder": "web", "file": "urls.csv", "base_url": f"{host.url}/img/"}))
    download(layout, "cat")
    paths = Listing.read(layout.downloaded_listing("cat")).paths
    assert [Path(path).read_bytes() for path in paths] == [picture("mine"), picture("/img/a.jpg")]


def test_what_is_sure_to_fail_stops_the_run_before_any_job(host, monkeypatch):
    write_links(host, dog=1)
    monkeypatch.delenv("FLICKR_API_KEY")
    for web, message in [
        ({"source": "commons"}, r"web\.contact"),
        ({"source": "flickr"}, "FLICKR_API_KEY"),
        ({"file": "urls.csv"}, "no row is for a concept.*dog"),
    ]:
        with pytest.raises(StudyError, match=message):
            plan(study(web | {"base_url": host.url}))


def test_a_flickr_collection_supplies_photos_and_tags(start, host, monkeypatch):
    flickr = start("flickr", 6)
    host.routes["/img/guggenheim/5.jpg"] = html_page(403)
    photos = {"source": "flickr", "base_url": flickr.url} | LOCAL
    config = load_config({"photos": photos, "concepts": ["times square", "guggenheim"]})
    with pytest.raises(StudyError, match="dry run"):
        make_plan(layout, config, dry_run=True)
    assert not flickr.requests

    make_plan(layout, config).write()
    monkeypatch.delenv("FLICKR_API_KEY")
    summary = make_plan(layout, config).write()
    assert len(Listing.read(layout.listing(summary.shards[0])).images) == 11
    assert len(host.requests) == 12
    assert "is 11 of the 12 photos" in downloads.section(layout, summary).body
    assert len(Inputs.planned(layout).rough_tags["times_square"]) == 6


@pytest.mark.parametrize("example", ["own-photos.yaml", "new-york.yaml"])
def test_the_examples_are_valid_studies(example):
    config = load_config(yaml.safe_load((ROOT / "examples" / example).read_bytes()))
    assert config.concepts
    assert config.web.source == ("commons",)
