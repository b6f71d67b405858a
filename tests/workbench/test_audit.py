"""From `label --goal audit` to the export that keeps its promise, and to what voids it."""

import hashlib
import shutil

import pandas as pd
import pytest

import search_or_label
from search_or_label.settings.study import Promise

PROMISE = Promise(0.8, 0.9)
OPTIONS = ("--precision", "0.8", "--confidence", "0.9")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def export(trained, command):
    return lambda *options: command("export", "--config", trained.folder / "study.yaml", *options)


def audit(study, promise=PROMISE, most=10_000):
    with study.serve(promise=promise) as client:
        return client.work(most=most), client.task()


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
    assert f"Of {page['overview']['tags']} tags" in said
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
    for part in ("90% confidence", "80% of these tags", "&lt;b&gt;eve", "relative to the auditors"):
        assert part in statement
    assert hashlib.sha256(written).hexdigest() in statement

    trained.run()
    assert "have not learnt" not in export(*OPTIONS)
    assert (trained.folder / "exports/tags.csv").read_bytes() == written
    assert set(quality(trained)["next_step"]) == {"done"}
    assert "audit" in set(quality(trained)["basis"])
    with pytest.raises(SystemExit, match="--each-concept"):
        export(*OPTIONS, "--each-concept")
    export()
    assert not (trained.folder / "exports/tags.statement.html").exists()


@pytest.mark.parametrize("change", ["scores", "photo added", "photo gone"])
def test_a_change_voids_the_audit(trained, export, change):
    audit(trained)
    if change == "scores":
        with trained.serve() as client:
            client.work(most=1)
        trained.run()
        assert "is void" in (trained.folder / "results/report.html").read_text()
    else:
        (trained.folder / "photos/0001.jpg").rename(trained.folder / "0001.jpg")
    if change == "photo added":
        shutil.copy(trained.folder / "photos/0002.jpg", trained.folder / "photos/0001.jpg")
    with pytest.raises(SystemExit, match="is void"):
        export(*OPTIONS)


def test_auditing_again_goes_on_with_the_sample_and_another_promise_costs_an_attempt(trained):
    audit(trained, Promise(0.7, 0.9), most=0)
    audit(trained)
    assert audit(trained)[0] == []
    audit(trained, Promise(0.85, 0.9), most=1)
    with trained.store() as store:
        assert [(own.promise.precision, own.attempt) for own in store.audits()] == [
            (0.8, 1),
            (0.85, 2),
        ]


def test_an_auditor_who_denies_most_tags_is_asked_again_and_puts_it_out_of_reach(trained, export):
    with trained.serve(promise=PROMISE) as client:
        asked = []
        while (task := client.task())["mode"] != "done":
            client.answer(task, [])
            asked += [(image, task["concept"]) for image in task["images"]]
    assert task["reason"] == "out_of_reach"
    assert len(set(asked)) < len(asked) < 200
    with pytest.raises(SystemExit, match="too many wrong tags"):
        export(*OPTIONS)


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
