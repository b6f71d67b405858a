"""What users stored with release 07118bf opens, whole, and is not made again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from search_or_label import Study, Tagger
from search_or_label.commands.main import main
from tests.released.checks import costly, kept_files, records
from tests.workbench.studies import served

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PROMISE = ("--precision", "0.8", "--confidence", "0.9")


def expected(name, **options):
    return pd.read_csv(f"expected/{name}.csv", **options)


def exported(*options):
    main(["export", *options, "--out", "now.csv"])
    return pd.read_csv("now.csv")


def pairs(tags):
    return set(zip(tags["image"], tags["concept"], strict=True))


def sidecars():
    return {path.name: path.read_bytes() for path in Path("photos").glob("*.xmp")}


def assert_exports_as_released():
    pd.testing.assert_frame_equal(exported("--format", "labels"), expected("labels"))
    assert pairs(exported(*PROMISE)) == pairs(expected("promised"))
    assert "simulated auditor" in Path("now.statement.html").read_text()

    now, then = exported(), expected("tags")
    assert pairs(now.query("source == 'person'")) == pairs(then.query("source == 'person'"))
    # Without a promise the models may move, as when they learn from the audit's answers.
    now, then = (pairs(tags.query("source == 'model'")) for tags in (now, then))
    assert len(now & then) >= 0.9 * max(len(now), len(then))


def test_it_is_exported_before_any_run(audited):
    assert_exports_as_released()
    # That release had kept the audit's answers from the models, which now learn from them.
    assert Study().scores().corrwith(expected("scores", index_col=0)).min() > 0.95


def test_a_run_keeps_the_promise_and_decodes_and_describes_nothing_again(audited):
    files, before = kept_files(audited), records()
    # These must come from the store again, and not merely be left as the release wrote them.
    Path("detector.csv").unlink()
    shutil.rmtree("results/scores")
    Path("results/annotators.csv").unlink()
    assert costly(audited.run()) == set()
    assert kept_files(audited) == files
    assert before <= records()
    assert_exports_as_released()

    # Colours alone rank far worse, so this also shows that the detector's probabilities count.
    assert Study().scores().corrwith(expected("scores", index_col=0)).min() > 0.95
    columns = ["annotator", "kind", "answers"]
    now, then = audited.table("annotators.csv")[columns], expected("annotators")[columns]
    machines = then.query("kind == 'machine'")
    assert len(now.merge(machines)) == len(machines) == 2
    assert set(then["annotator"]) <= set(now["annotator"])


def test_the_audit_needs_no_further_answer(audited):
    with served(audited.folder, set(), "--goal", "audit", *PROMISE) as (_, client):
        task = client.task("simulated auditor")
    assert (task["mode"], task["reason"]) == ("done", "proved")


def test_the_draft_comes_back_and_the_corrections_stand(audited):
    left = yaml.safe_load(Path("expected/draft.yaml").read_text())
    with served(audited.folder, set(), "--goal", "complete", "--method", "browse") as (_, client):
        task = client.task("interrupted simulated annotator")
        assert {name: task[name] for name in left} == left
        for image, concept, present in expected("corrections").itertuples(index=False):
            rows = client.read("photo/tags", image=image)["concepts"]
            (row,) = (row for row in rows if row["concept"] == concept)
            assert row["label"] == present
            assert row["said"]["second simulated annotator"] != present


def test_its_answers_are_actions_that_can_all_be_undone_and_redone(audited):
    with served(audited.folder, set()) as (_, client):
        actions = client.read("actions", limit=1000)["actions"]
        assert {"page", "correction", "import"} <= {action["kind"] for action in actions}
        for action in actions:
            client.write(f"actions/{action['id']}/undo")
        assert not any(own["answered"] for own in client.progress()["concepts"])
        assert client.read("quality")["overview"]["proved"] is None
        for action in reversed(actions):
            client.write(f"actions/{action['id']}/redo")
    assert_exports_as_released()


@pytest.mark.parametrize("merge_again", [False, True])
def test_unmerge_leaves_only_the_users_own_sidecar_as_it_was(audited, merge_again):
    (own,) = Path("expected").glob("*.xmp")
    merged = sidecars()
    assert merged[own.name] != own.read_bytes()
    if merge_again:
        main(["export", "--format", "xmp", "--merge", "--threshold", "sun=-99"])
        assert len(sidecars()) > len(merged)
        assert b"Rome" in sidecars()[own.name]
    main(["export", "--unmerge"])
    assert sidecars() == {own.name: own.read_bytes()}


def test_changed_knows_the_last_export(audited):
    then = expected("tags")
    image, concept = min(pairs(then.query("source == 'model'")))
    Path("denied.csv").write_text(f"image,concept,present\n{image},{concept},0\n")
    main(["import", "denied.csv"])
    differing = {image for image, _ in pairs(Study().tags()) ^ pairs(then)}
    assert image in differing
    assert set(exported("--changed")["image"]) == differing
    assert len(differing) < 0.2 * then["image"].nunique()


def test_changed_knows_the_last_merge(audited):
    # A sidecar that is written again although its tags are the same would come back.
    before = sidecars()
    for name in before:
        Path("photos", name).unlink()
    main(["export", "--format", "xmp", "--merge", "--changed"])
    assert len(sidecars()) < 0.1 * len(before)


def test_the_model_file_tags_as_before_without_its_study(audited):
    shutil.rmtree("results")
    for name in ("study.yaml", "labels.sqlite"):
        Path(name).unlink()
    then = expected("tagged")
    main(["tag", "photos", "--model", "model.zip", "--out", "now.csv"])
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), then, atol=1e-3)
    now = Tagger.load("model.zip").tags(list(then["image"].unique()))
    assert pairs(now) == pairs(then)
    np.testing.assert_allclose(now["score"], then["score"], atol=1e-3)


def test_a_denial_that_was_overturned_does_not_count_against_the_promise(audited):
    """That release asked twice more after a denial, and went by the majority."""
    with closing(sqlite3.connect("labels.sqlite")) as store, store:
        store.execute("DROP TRIGGER no_update_of_judgements")
        (first,) = store.execute(
            "SELECT min(answer) FROM answers JOIN tasks USING (task) WHERE purpose = 'audit'"
        ).fetchone()
        for task in ("second", "third"):
            store.execute(
                """INSERT INTO tasks (task, annotator, purpose, method, mode, content)
                SELECT ?, annotator, purpose, method, mode, content
                FROM tasks JOIN answers USING (task) WHERE answer = ?""",
                (task, first),
            )
            answer = store.execute(
                "INSERT INTO answers (task, digest, seconds, hits, misses) VALUES (?, ?, 1, 0, 0)",
                (task, task),
            ).lastrowid
            store.execute(
                """INSERT INTO judgements SELECT concept, ?, photo, state
                FROM judgements WHERE answer = ?""",
                (answer, first),
            )
        store.execute("UPDATE judgements SET state = 0 WHERE answer = ?", (first,))
    assert pairs(exported(*PROMISE)) == pairs(expected("promised"))


def test_an_audit_that_was_void_stays_void(audited):
    scores = pd.read_parquet("results/scores/sun.parquet")
    scores.assign(best=scores["best"] + 1).to_parquet("results/scores/sun.parquet")
    with pytest.raises(SystemExit, match="No audit backs this promise"):
        exported(*PROMISE)
