"""The workbench's routes: tags, search, live concepts, runs and exports."""

import io
import shutil
import zipfile

import pandas as pd
import pytest
from PIL import Image

import search_or_label
from search_or_label.demo.study import draw_study
from tests.workbench.studies import eventually, served

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def photos_of(study, concept):
    return sorted(pd.read_csv(study.folder / "labels.csv").query("concept == @concept")["image"])


def share_right(images, study, concept):
    return len(set(images) & set(photos_of(study, concept))) / len(images)


def run_to_end(client):
    return eventually(lambda: client.read("run"), lambda run: not run["running"])


def test_tags_are_those_of_the_export_best_first_and_follow_a_correction(trained):
    exported = search_or_label.Study(trained.folder / "study.yaml").tags().query("concept == 'sun'")
    with trained.serve() as client:
        tags = client.read("tags", concept="Sun")
        assert tags["images"] == list(exported.sort_values("score", ascending=False)["image"])
        assert (
            client.read("tags", concept="sun", limit=2, offset=3)["images"] == tags["images"][3:5]
        )
        top, missed = (
            tags["images"][0],
            client.read("tags", concept="sun", view="misses")["images"][0],
        )
        client.write("labels", annotator="ann", concept="sun", present=[missed], absent=[top])
        after = client.read("tags", concept="sun")
        assert top not in after["images"]
        assert after["sources"][after["images"].index(missed)] == "person"
        assert after["scores"][:5] != tags["scores"][1:6], "the model has learnt"
        assert set(client.read("tags", concept="sun", view="said")["images"]) == {top, missed}
        first = client.read("photo/tags", image=missed)["concepts"]
        assert ("sun", "person") in [(row["concept"], row["source"]) for row in first]
    assert trained.labels("sun") == {missed: 1, top: 0}


def test_search_by_example_is_the_same_in_the_page_the_command_and_python(trained, command):
    config, example = trained.folder / "study.yaml", photos_of(trained, "tower")[0]
    found = search_or_label.Study(config).search(like=example, limit=20)
    assert found["score"].is_monotonic_decreasing
    assert share_right(found["image"], trained, "tower") >= 0.8
    printed = command("find", "--like", example, "--limit", 20, "--config", config)
    with trained.serve() as client:
        assert client.read("search", like=example, limit=20)["images"] == printed.split()
        by_text = client.get("/api/search?text=dog")
        by_path = client.get("/api/search", params={"like": trained.folder / "photos" / example})
    assert printed.split() == list(found["image"])
    assert (by_text.status_code, by_path.status_code) == (422, 404)
    assert "Add `siglip` to `spaces`" in by_text.json()["detail"]


def test_a_picture_from_elsewhere_finds_its_twin(study, command, tmp_path):
    Image.open(study.folder / "photos/0007.jpg").save(tmp_path / "twin.png")
    said = command("find", "--like", tmp_path / "twin.png", "--config", study.folder / "study.yaml")
    assert said.split()[0] == "0007.jpg"


def test_a_concept_from_examples_is_labelled_at_once_and_trained_by_the_next_run(trained):
    trained.configure(concepts=["balloon", "sun"])
    examples = photos_of(trained, "tower")[:3]
    with trained.serve() as client:
        client.write("concepts", name="zork", description="tall", examples=examples)
        found = client.read("tags", concept="zork", limit=20)["images"]
        assert share_right(found, trained, "tower") >= 0.8
        client.truth |= {(image, "zork") for image in photos_of(trained, "tower")}
        assert [task["concept"] for task in client.work(most=2, concept="zork")] == ["zork"] * 2
        assert client.read("run") | {"behind": True, "pending": []} == client.read("run")
        client.write("run")
        assert run_to_end(client) | {"behind": False, "failure": None} == client.read("run")
    facts = pd.read_csv(trained.folder / "results/concepts.csv", index_col="concept")
    assert facts.loc["zork", "judged"] == 24 + 3
    assert "search" in facts.loc["zork", "models"]


@pytest.mark.parametrize("learner", ["tuned", "paper"])
def test_examples_in_a_folder_count_even_as_copies_of_the_collection(study, learner):
    (study.folder / "suns").mkdir()
    for image in photos_of(study, "sun")[:2]:
        (study.folder / "suns" / image).write_bytes((study.folder / "photos" / image).read_bytes())
    concepts = [
        {"name": "a", "examples": "suns"},
        {"name": "b", "examples": photos_of(study, "sun")[:2]},
    ]
    study.configure(concepts=[*concepts, {"name": "c", "examples": ["lost.jpg"]}], learner=learner)
    scores = search_or_label.run(study.folder / "study.yaml", cores=2).scores()
    assert scores["a"].corr(scores["b"]) > 0.95
    assert "lost.jpg" in study.plan().notices[0]


def test_renaming_and_removing_lose_no_label(trained):
    with trained.serve() as client:
        (task,) = client.work(most=1, concept="sun")
        tagged = client.read("tags", concept="sun")["images"]
        client.write("concepts", "PATCH", concept="sun", name="star", description="a disc")
        assert client.read("tags", concept="star")["images"] == tagged
        assert client.post("/api/concepts", json={"name": "SUN"}).status_code == 409
        client.delete("/api/concepts?concept=balloon").raise_for_status()
        assert [own["name"] for own in client.read("study")["concepts"]] == ["star", "tower"]
    assert set(trained.labels("star")) == set(task["images"])


def test_a_failed_run_gives_its_cause_and_leaves_the_results_usable(trained):
    with trained.serve() as client:
        before = client.read("tags", concept="sun")
        (trained.folder / "tags.csv").write_text("no,such\ncolumns,here\n")
        client.write("run")
        assert "tags.csv" in run_to_end(client)["failure"]
        (trained.folder / "study.yaml").write_text("concepts: [")
        assert client.read("tags", concept="sun") == before
        assert client.task()["mode"] == "browse"


def test_exports_can_be_downloaded_and_nothing_else(trained):
    with trained.serve() as client:
        assert client.write("export")["files"] == ["tags.csv", "tags.thresholds.csv"]
        client.write("export", format="xmp")
        table, sidecars = (
            client.get(f"/api/download?name={n}").content for n in ("tags.csv", "xmp")
        )
        assert client.get("/api/download?name=../study.yaml").status_code == 404
        assert client.post("/api/export", json={"out": "elsewhere.csv"}).status_code == 422
    images = set(pd.read_csv(io.BytesIO(table))["image"])
    assert set(zipfile.ZipFile(io.BytesIO(sidecars)).namelist()) == {f"{i}.xmp" for i in images}


def test_open_starts_a_study_and_takes_up_new_photos_without_a_restart(tmp_path):
    draw_study(tmp_path / "drawn", photos=41, web_images=0)
    photos, folder = tmp_path / "drawn/photos", tmp_path / "study"
    (photos / "0040.jpg").rename(tmp_path / "later.jpg")
    options = (photos, "--spaces", "color", "--host", "0.0.0.0")
    with served(folder, set(), *options, subcommand="open") as (_, client):
        assert eventually(lambda: client.read("study")["photos"]) == 40
        client.write("concepts", name="sun", examples=["0001.jpg"])
        assert client.task(concept="sun")["images"]
        run_to_end(client)
        (tmp_path / "later.jpg").rename(photos / "later.jpg")
        search_or_label.run(folder / "study.yaml", cores=2)
        assert client.read("search", like="later.jpg")["images"][0] == "later.jpg"
    assert "# The hours that you can spend" in (folder / "study.yaml").read_text()


def test_open_refuses_other_photos_for_a_study(study, command, tmp_path):
    with pytest.raises(SystemExit, match="a study of other photos"):
        command("open", tmp_path, "--config", study.folder / "study.yaml")
    with pytest.raises(SystemExit, match="name your photos"):
        command("open", "--config", tmp_path / "none.yaml")


def test_the_progress_of_runs_that_follow_one_another_never_falls(study):
    shutil.rmtree(study.folder / "results")
    shares = []

    def has_ended():
        shares.append((run := client.read("run"))["share_done"])
        return not run["running"]

    with served(study.folder, set(), subcommand="open") as (_, client):
        eventually(has_ended)
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < shares[-1]
