"""Counts and promises of recall, from the first task to the table, the export and the report."""

import re
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from search_or_label import Study as PublicStudy
from search_or_label import StudyError
from search_or_label.commands.main import main
from search_or_label.settings.study import Promise
from search_or_label.study import exporting
from tests.workbench.studies import Study


@pytest.fixture(scope="module")
def in_sites(tmp_path_factory):
    """A finished run on 600 photos, a third of them in `north` and the rest in `south`."""
    study = Study.train(tmp_path_factory.mktemp("sites"))
    moved = {
        path.name: f"{'south' if number % 3 else 'north'}/{path.name}"
        for number, path in enumerate(sorted((study.folder / "photos").iterdir()))
    }
    for old, new in moved.items():
        (study.folder / "photos" / new).parent.mkdir(exist_ok=True)
        (study.folder / "photos" / old).rename(study.folder / "photos" / new)
    for name in ("labels.csv", "tags.csv"):
        pd.read_csv(study.folder / name).replace(moved).to_csv(study.folder / name, index=False)
    features = study.folder / "features.parquet"
    pd.read_parquet(features).assign(image=lambda t: t["image"].map(moved)).to_parquet(features)
    study.run()
    return study


@pytest.fixture
def study(in_sites, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(in_sites.folder, tmp_path / "study"))
    return Study(tmp_path / "study")


def showing(study, concept):
    return {image for image, shown in study.truth if shown == concept}


def holds(row, photos):
    return row["count_low"] <= len(photos) <= row["count_high"]


def stored(study, statement):
    with closing(sqlite3.connect(study.folder / "labels.sqlite")) as store:
        return store.execute(statement).fetchall()


def test_without_a_sample_it_counts_the_tags_and_says_so(study, capsys):
    with pytest.warns(UserWarning, match="Not checked.*--goal count --concept sun"):
        (row,) = PublicStudy().count("sun").to_dict("records")
    assert (row["count"], row["answers"]) == (len(PublicStudy().select("sun")), 0)
    assert pd.isna([row["count_low"], row["count_high"]]).all()
    main(["count", "sun", "--by", "folder"])
    assert "not checked" in (printed := capsys.readouterr().out)
    assert "--goal count --concept sun" in printed
    assert PublicStudy().count("folder:north").iloc[0].tolist() == ["all", 200, 200, 200, 0]


def test_one_sample_gives_the_count_in_all_by_folder_and_in_the_report(study):
    sun = showing(study, "sun")
    with study.command("--goal", "count", "--concept", "Sun", "--within", "15%") as (_, client):
        tasks = client.work()
        assert {(task["mode"], task["purpose"]) for task in tasks} == {("browse", "count")}
        assert client.task()["reason"] == "counted"
        course = client.progress()["count"]["course"]
    assert course[0]["count_high"] > 2 * course[-1]["count_high"]
    asked = {image for task in tasks for image in task["images"]}
    assert len(asked) < 400
    assert stored(study, "SELECT count() FROM draws WHERE chance < 1")[0][0] >= len(asked)

    total = PublicStudy().count("sun").iloc[0]
    assert total["answers"] == len(asked)
    assert total["count_high"] - total["count_low"] <= 0.3 * total["count"]
    main(["count", "sun", "--by", "folder", "--out", "sun.csv"])
    table = pd.read_csv("sun.csv", index_col="group")
    assert table["answers"].sum() == len(asked)
    # The draws are not seeded, so only what must hold in every run is asserted of the truth.
    assert abs(total["count"] - len(sun)) < 0.35 * len(sun)
    assert table.index.tolist() == ["north", "south"]
    north = PublicStudy().count("sun and folder:north").iloc[0]
    assert north.iloc[1:].tolist() == table.loc["north"].tolist()
    assert abs(PublicStudy().count("not sun")["count"][0] + total["count"] - 600) <= 2

    study.run()
    assert f"{total['count_low']} to {total['count_high']}" in study.layout.report.read_text()


def test_a_count_goes_on_after_a_restart_an_undo_and_a_rename(study):
    with study.serve() as client:
        client.write("labels", annotator="ann", concept="sun", present=[min(showing(study, "sun"))])
        client.write("count", query="sun")
        first, second = client.work(most=2)
        client.write("actions/latest/undo", annotator="ann")
        assert client.read("count", query="sun")["answers"] == len(first["images"])
        client.write("concepts", "PATCH", concept="sun", name="star")
        assert client.read("study")["goal"] == "count"
    with study.serve() as client:
        client.truth = {(image, "star") for image in showing(study, "sun")}
        client.write("count", query="star", within=0.001)
        assert client.task()["images"] == second["images"]
        assert len({image for task in [first, *client.work()] for image in task["images"]}) == 599
        assert f"Exactly {len(client.truth)} photos" in client.task()["detail"]
        client.write("concepts?concept=star", "DELETE")
        assert client.read("study")["goal"] == "model"


def test_a_query_over_two_concepts_needs_answers_about_each(study):
    query, both = "sun and not tower", showing(study, "sun") - showing(study, "tower")
    with study.serve() as client:
        client.write("count", query="sun")
        client.work(most=2)
        assert not client.read("count", query=query)["checked"]
        client.write("count", query=query, within=0.001)
        assert {task["concept"] for task in client.work()} == {"sun", "tower"}
        assert holds(client.read("count", query=query), both)
        assert client.read("count", query="tower or sun")["checked"]


@pytest.mark.parametrize("goes_by_the_sample", [False, True])
def test_deleting_what_the_sample_has_seen_begins_a_new_one(tmp_path, goes_by_the_sample):
    study = Study.draw(tmp_path)
    with study.serve() as client:
        client.write("count", query="sun", within=0.001)
        asked = [image for task in client.work(most=4) for image in task["images"]]
    for image in set(asked) - showing(study, "sun") if goes_by_the_sample else asked[:1]:
        (study.folder / "photos" / image).unlink()
    study.catalogue_photos()
    with study.serve() as client:
        assert client.read("count", query="sun")["checked"] != goes_by_the_sample


@pytest.mark.parametrize("goes_by_the_sample", [False, True])
def test_sorting_what_the_sample_has_seen_into_a_folder_begins_a_new_one(
    tmp_path, goes_by_the_sample
):
    study = Study.draw(tmp_path)
    with study.serve() as client:
        client.write("count", query="sun", within=0.001)
        asked = {image for task in client.work(most=4) for image in task["images"]}
    photos = list((study.folder / "photos").iterdir())
    (study.folder / "photos/sorted").mkdir()
    for photo in photos:
        if not goes_by_the_sample or photo.name in asked - showing(study, "sun"):
            photo.rename(photo.parent / "sorted" / photo.name)
    study.catalogue_photos()
    with study.serve() as client:
        count = client.read("count", query="sun")
    assert count["checked"] != goes_by_the_sample
    assert ("no longer holds" in count["finding"]) == goes_by_the_sample


def test_a_count_within_a_folder_asks_about_that_alone_and_spoils_no_other(study):
    query, sun = "sun and folder:north", showing(study, "sun")
    with study.serve() as client:
        client.write("count", query="sun")
        client.work(most=6)
        before = client.read("count", query="sun")
    with study.serve() as client:
        client.write("count", query=query, within=0.001)
        asked = {image for task in client.work() for image in task["images"]}
        assert sum(image.startswith("south") for image in asked) <= 12
        assert client.read("count", query=query)["count"] == sum("north" in i for i in sun)
        after = client.read("count", query="sun")
    assert after["count_high"] <= before["count_high"]
    assert after["answers"] >= before["answers"]


def test_a_slip_on_an_unlikely_photo_is_asked_about_again(study):
    unlikely = PublicStudy().scores()["sun"].idxmin()
    assert unlikely not in showing(study, "sun")
    with study.serve() as client:
        client.write("count", query="sun", within=0.001)
        slips = [unlikely]
        while (task := client.task())["mode"] != "done":
            slipped = [slips.pop()] if slips and unlikely in task["images"] else []
            client.answer(task, client.true_answer(task) + slipped)
        assert f"Exactly {len(showing(study, 'sun'))} photos" in task["detail"]


def test_a_batch_is_no_known_value(study):
    with study.serve() as client:
        client.write("batches", annotator="ann", concept="sun", photos={"where": ""})
        client.write("count", query="sun")
        client.work(most=4)
        assert client.read("count", query="sun")["count_low"] < 300


def test_a_photo_of_a_batch_is_not_asked_about_again_after_an_unsure_answer(study):
    with study.serve() as client:
        client.write("batches", annotator="ann", concept="sun", photos={"where": ""})
        client.write("count", query="sun")
        first = client.task()
        client.answer(first, [], unsure=first["images"])
        later = {image for task in client.work(most=3) for image in task["images"]}
        outlook = client.read("count", query="sun")["outlook"]
    assert f"The sample has {len(first['images'])} unsure answers" in outlook
    assert later.isdisjoint(first["images"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("count snu", "Did you mean sun"),
        ("count sun and source:person", "what the photos show"),
        ("count sun --out tags.csv", "tags.csv"),
        ("label --goal count", "needs --concept"),
        ("label --concept sun", "--goal count"),
        ("label --goal count --concept folder:north --no-browser --port 0", "names no concept"),
        ("export --recall 0.9", "needs a confidence, as in `--recall 0.9 --confidence 0.95`"),
        ("export --recall 90 --confidence 0.95", "between 0 and 1"),
        ("export --recall 0.9 --confidence 0.95", "--goal audit --recall 0.9"),
    ],
)
def test_a_mistake_is_explained(study, words, cause):
    with pytest.raises(SystemExit, match=cause):
        main(words.split())


def test_an_unknown_grouping_is_refused(study):
    with pytest.raises(StudyError, match="folder, year or month"):
        PublicStudy().count("sun", by="week")


@pytest.mark.parametrize("precision", [None, 0.8])
def test_a_promise_of_recall_is_foretold_proved_exported_and_stated(study, precision, capsys):
    promise = Promise(precision, 0.99, recall=0.7)
    with study.serve() as client:
        assert "should take about" in client.read("audit", **promise.given)["outlook"]
        assert stored(study, "SELECT count() FROM audits") == [(0,)]
        client.write("audit", **promise.given)
        asked = sum(len(task["images"]) for task in client.work())
        assert client.task()["reason"] == "proved"
    assert stored(study, "SELECT count() FROM draws") == [(asked,)]
    options = ["--precision", "0.8"] if precision else []
    main(["export", "--recall", "0.7", "--confidence", "0.99", *options])
    tags = pd.read_csv("exports/tags.csv")
    delivered = set(zip(tags["image"], tags["concept"], strict=True))
    assert len(delivered & study.truth) >= 0.7 * max(len(study.truth), len(delivered))
    assert "To keep that recall" not in capsys.readouterr().err
    statement = (study.layout.exports / "tags.statement.html").read_text()
    assert f"At most {len(delivered) * 3 // 7} tags" in statement

    study.configure(concepts=["balloon", "sun", "tower", "kite"])
    with study.serve() as client:
        assert "1 newer concept" in client.read("quality")["overview"]["proof"]


def test_an_export_says_when_a_recall_has_cost_precision(study, capsys, monkeypatch):
    monkeypatch.setattr(exporting, "_NOTABLE_LOSS", 0)
    # The audit freezes a poor ranking, and its own answers then teach a good one.
    rough = pd.read_csv("tags.csv")
    rough.assign(tag=rough["tag"].sample(frac=1, random_state=0).to_numpy()).to_csv("tags.csv")
    with study.serve() as client:
        client.write("audit", recall=0.5, confidence=0.8)
        client.work()
    main(["export", "--recall", "0.5", "--confidence", "0.8"])
    tags = pd.read_csv("exports/tags.csv")
    right = len(set(zip(tags["image"], tags["concept"], strict=True)) & study.truth) / len(tags)
    stated = re.search(r"To keep that recall, only about (\d+)%", capsys.readouterr().err)[1]
    assert int(stated) / 100 == pytest.approx(right, abs=0.15)
