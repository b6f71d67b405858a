"""From `label --goal audit` to the export that keeps its promise, whatever happens since."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import search_or_label
from search_or_label.arrays import ABSENT
from search_or_label.settings.study import Promise

PROMISE = Promise(0.8, 0.9)
OPTIONS = ("--precision", "0.8", "--confidence", "0.9")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def seeded_sample(monkeypatch):
    """The product draws an audit's order afresh, so that nobody can know it beforehand."""
    generator = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=0: generator(seed))


@pytest.fixture
def export(trained, command):
    return lambda *options: command("export", "--config", trained.folder / "study.yaml", *options)


def audit(study, promise=PROMISE, most=10_000):
    with study.serve(promise=promise) as client:
        return client.work(most=most), client.task()


def delivered(study):
    tags = pd.read_csv(study.folder / "exports/tags.csv")
    return set(zip(tags["image"], tags["concept"], strict=True))


def statement_of(study):
    return " ".join((study.folder / "exports/tags.statement.html").read_text().split())


def quality(study):
    return pd.read_csv(study.folder / "results/quality.csv")


def test_one_table_serves_the_run_the_export_the_api_and_the_page(trained, export):
    stated, table = quality(trained), search_or_label.Study(trained.folder / "study.yaml").quality()
    pd.testing.assert_frame_equal(table, stated, check_dtype=False)
    said = export()
    tags, thresholds = (
        pd.read_csv(trained.folder / f"exports/{name}.csv") for name in ("tags", "tags.thresholds")
    )
    assert list(tags["concept"].value_counts()[stated["concept"]]) == list(stated["tagged"])
    assert thresholds[["precision", "recall"]].equals(stated[["precision", "recall"]])
    with trained.serve() as client:
        page = client.read("quality")
    assert page["concepts"] == stated.to_dict("records")
    assert page["overview"]["caveat"] in said
    assert f"{page['overview']['tags']} tags" in page["overview"]["caveat"]
    assert page["overview"]["advice"] in (trained.folder / "results/report.html").read_text()


def test_a_promise_is_refused_until_proved_and_then_outlasts_a_run(trained, export):
    with pytest.raises(SystemExit, match=r"label --goal audit --precision 0\.8 --confidence 0\.9"):
        export(*OPTIONS)
    first, _ = audit(trained, most=1)
    with pytest.raises(SystemExit, match="not finished"):
        export(*OPTIONS)
    with trained.command("--goal", "audit", *OPTIONS) as (_, client):
        tasks = first + client.work(most=1) + client.work("<b>eve")
        assert client.task()["reason"] == "proved"
    assert {(task["mode"], task["purpose"]) for task in tasks} == {("browse", "audit")}

    export(*OPTIONS)
    written = (trained.folder / "exports/tags.csv").read_bytes()
    tags = pd.read_csv(trained.folder / "exports/tags.csv")
    pairs = set(zip(tags["image"], tags["concept"], strict=True))
    assert len(pairs & trained.truth) >= 0.8 * len(pairs) > 2 * sum(len(t["images"]) for t in tasks)
    statement = (trained.folder / "exports/tags.statement.html").read_text()
    for part in ("90% confidence", "80% of these tags", "&lt;b&gt;eve", "counts as half right"):
        assert part in statement
    assert hashlib.sha256(written).hexdigest() in statement

    trained.run()
    export(*OPTIONS)
    assert (trained.folder / "exports/tags.csv").read_bytes() == written
    assert "The promise is proved for" in (trained.folder / "results/report.html").read_text()
    assert "audit" in set(quality(trained)["basis"])
    with pytest.raises(SystemExit, match="--each-concept"):
        export(*OPTIONS, "--each-concept")
    export()
    assert not (trained.folder / "exports/tags.statement.html").exists()


def test_later_labels_runs_and_photos_leave_an_audit_standing(trained, export):
    audit(trained)
    export(*OPTIONS)
    frozen = delivered(trained)
    (denied, concept), (deleted, _), (renamed, _) = sorted(frozen)[::40][:3]
    with trained.serve() as client:
        client.write("labels", annotator="bob", concept=concept, absent=[denied])
        missed = sorted(trained.truth - frozen)[0]
        client.write("labels", annotator="bob", concept=missed[1], present=[missed[0]])
        client.write("concepts", "PATCH", concept="tower", name="spire")
        assert client.read("study")["goal"] == "model"
    (trained.folder / "photos" / deleted).unlink()
    features = pd.read_parquet(trained.folder / "features.parquet")
    features["image"] = features["image"].replace(renamed, "renamed.jpg")
    features.loc[len(features)] = "new.jpg", features["features"][0]
    features.to_parquet(trained.folder / "features.parquet")
    (trained.folder / "photos" / renamed).rename(trained.folder / "photos/renamed.jpg")
    Image.new("RGB", (64, 48), "red").save(trained.folder / "photos/new.jpg")

    left = {tag for tag in frozen - {(denied, concept)} if tag[0] != deleted}
    today = {renamed: "renamed.jpg", "tower": "spire"}
    left = {tuple(today.get(name, name) for name in tag) for tag in left}
    for has_run in (False, True):
        if has_run:
            trained.run()
        said = export(*OPTIONS)
        assert delivered(trained) == left
        assert re.search(r"It leaves out \d+ newer tags? and 1 newer photo\.", said)
        assert f"Denied or deleted since the audit began: {len(frozen) - len(left)} tags" in said
    with trained.store() as store:
        assert len(store.read().audits) == 1


def test_the_page_the_terminal_and_the_statement_give_the_same_words(trained, export):
    with trained.serve() as client:
        client.write("audit", **PROMISE.given)
        client.work()
        words = client.task()["detail"]
        assert client.read("quality")["overview"]["proof"] == words
        assert client.write("export", **PROMISE.given)["proof"] == words
    assert words in export(*OPTIONS)
    assert words in statement_of(trained)
    stated = re.match(
        r"The promise is proved for (\d+) of the \d+ tags[^:]*?(?:and (\d+) more.*)?:", words
    )
    assert sum(map(int, stated.groups("0"))) == len(delivered(trained))


def test_an_unfinished_audit_resumes_after_a_restart_unless_it_was_left(trained):
    with trained.serve() as client:
        client.write("audit", **PROMISE.given)
        client.work(most=1)
        on_the_screen = client.task()
    with trained.serve() as client:
        assert client.read("study")["promise"] == PROMISE.given
        assert client.task() == on_the_screen
        assert "under way" in client.read("quality")["overview"]["audit"]["report"]
        client.write("audit", "DELETE")
    with trained.serve() as client:
        assert client.work(most=1)[0]["purpose"] == "model"
    assert audit(trained)[1]["reason"] == "proved"
    with trained.store() as store:
        assert len(store.read().audits) == 1


def test_a_restart_resumes_the_audit_that_was_in_hand(trained):
    other = Promise(0.85, 0.9)
    for promise in (PROMISE, other, PROMISE):
        assert audit(trained, promise, most=1)[1]["purpose"] == "audit"
    with trained.serve() as client:
        assert client.read("study")["promise"] == PROMISE.given


@pytest.mark.parametrize("fate", ["edited", "renamed and deleted"])
def test_a_denial_stays_in_the_sample_whatever_becomes_of_its_photo(trained, fate):
    with trained.serve(promise=PROMISE) as client:
        if fate != "edited":
            client.write("concepts", "PATCH", concept="sun", name="star")
        task = client.task()
        client.answer(task, [])
        for image in task["images"]:
            path = trained.folder / "photos" / image
            if fate == "edited":
                Image.open(path).point(lambda level: level // 2).save(path)
            else:
                path.unlink()
    (placed,) = trained.snapshot().tags.placed_audits
    assert placed.auditors == {"ann": len(task["images"])}
    assert (placed.audit.verdicts == ABSENT).sum() == len(task["images"])


def test_an_auditors_denial_outranks_an_earlier_review(trained):
    with trained.serve() as client:
        found = client.read("tags", concept="sun")["images"]
        client.write("labels", annotator="bob", concept="sun", present=found)
        client.write("audit", **PROMISE.given)
        while (task := client.task())["concept"] != "sun":
            client.answer(task)
        client.answer(task, [])
        assert set(client.read("tags", concept="sun")["images"]).isdisjoint(task["images"])


def test_an_export_in_another_format_leaves_the_statement(trained, export):
    audit(trained)
    export(*OPTIONS)
    export("--format", "parquet")
    assert "<code>tags.csv</code>" in statement_of(trained)


def test_a_promise_that_so_few_tags_cannot_prove_is_not_called_proved(trained, export):
    with pytest.raises(SystemExit, match="may be too few"):
        export("--precision", "0.999", "--confidence", "0.95")
    _, ending = audit(trained, Promise(0.999, 0.95))
    assert ending["reason"] == "out_of_reach"
    with pytest.raises(SystemExit, match="too few to prove"):
        export("--precision", "0.999", "--confidence", "0.95")


def test_a_concept_that_is_out_of_reach_is_named(trained, export):
    with trained.serve(promise=PROMISE._replace(each_concept=True)) as client:
        while (task := client.task())["mode"] != "done":
            client.answer(task, [] if task["concept"] == "sun" else None)
    fallen = "Out of reach, and left with no tags: sun."
    assert fallen in task["detail"]
    assert fallen in export(*OPTIONS, "--each-concept")
    assert fallen in statement_of(trained)
    assert {concept for _, concept in delivered(trained)} == {"balloon", "tower"}


def test_the_statement_counts_the_answers_of_its_own_audit_alone(trained, export):
    with trained.serve(promise=Promise(0.7, 0.9)) as client:
        client.work("first", most=1)
    with trained.serve(promise=PROMISE) as client:
        asked = sum(len(task["images"]) for task in client.work("second"))
    export(*OPTIONS)
    assert f"<dd>second ({asked} answers)." in statement_of(trained)


def test_auditing_again_goes_on_with_the_sample_and_another_promise_costs_an_attempt(trained):
    audit(trained, Promise(0.7, 0.9), most=0)
    audit(trained)
    assert audit(trained)[0] == []
    audit(trained, Promise(0.85, 0.9), most=1)
    with trained.store() as store:
        assert [(begun.promise.precision, begun.attempt) for begun in store.read().audits] == [
            (0.8, 1),
            (0.85, 2),
        ]


def test_what_an_audit_finds_corrects_the_stated_figures(trained, export):
    with trained.serve(promise=PROMISE) as client:
        before, asked = client.read("quality")["overview"]["precision"]["value"], []
        while (task := client.task())["mode"] != "done":
            client.answer(task, task["images"][::2])
            asked += [(image, task["concept"]) for image in task["images"]]
        overview = client.read("quality")["overview"]
    assert task["reason"] == overview["audit"]["outcome"] == "out_of_reach"
    assert len(set(asked)) == len(asked) < 200
    assert before > 0.85
    assert overview["precision"]["low"] < 0.7
    assert overview["precision"]["value"] < 0.75
    with pytest.raises(SystemExit, match=f"of the {len(asked)} judged were wrong"):
        export(*OPTIONS)
    assert overview["unproved"] == overview["audit"]["report"]


def test_a_promise_in_the_settings_makes_the_audit_the_next_step(trained):
    trained.configure(export={"precision": 0.8, "confidence": 0.9}, budget_hours=0)
    study = search_or_label.Study(trained.folder / "study.yaml")
    assert set(study.quality()["next_step"]) == {"audit"}
    audit(trained)
    assert set(study.quality()["next_step"]) == {"done"}
    assert study.quality()["tagged"].sum() == len(study.tags())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("export --confidence 0.9", "needs a precision"),
        ("export --precision 0.9 --confidence 95", "between 0 and 1"),
        ("export --precision 0.9 --confidence 0.9 --threshold sun=1", "takes no threshold"),
        ("export --precision 0.9 --confidence 0.9 --format model", "takes none"),
        ("label --precision 0.9", "go with --goal audit"),
        ("label --goal audit --precision 1", "between 0 and 1"),
    ],
)
def test_a_promise_that_makes_no_sense_is_refused(trained, command, words, cause):
    with pytest.raises(SystemExit, match=cause):
        command(*words.split(), "--config", trained.folder / "study.yaml")
