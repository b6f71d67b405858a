"""What users stored with a release opens, whole, and is not made again."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from search_or_label import Study
from search_or_label.commands.main import main
from tests.released.checks import ask_store, costly, kept_files, records

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_exports_as_released():
    """Its first annotator missed a whole page, which now counts, and moves a threshold a little."""
    main(["export", "--format", "labels"])
    main(["export"])
    now, then = (pd.read_csv(f"{folder}/labels.csv") for folder in ("exports", "expected"))
    pd.testing.assert_frame_equal(now, then)
    now, then = (pd.read_csv(f"{folder}/tags.csv") for folder in ("exports", "expected"))
    kept = now.merge(then[["image", "concept"]])
    pd.testing.assert_frame_equal(kept, then, atol=1e-3)
    assert len(now) - len(then) <= 2
    now, then = (pd.read_csv(f"{f}/tags.thresholds.csv") for f in ("exports", "expected"))
    assert list(now)[: len(then.columns)] == list(then)
    same = ["concept", "aim", "calibrated", "by_person", "precision", "recall"]
    pd.testing.assert_frame_equal(now[same], then[same], atol=0.06)


def test_it_is_exported_and_scores_new_photos_before_any_run(stored, capsys):
    assert_exports_as_released()
    assert "have not learnt" not in capsys.readouterr().err
    photos = sorted((stored / "photos").iterdir())
    new, known = Study().score_photos(photos), pd.read_csv("expected/scores.csv", index_col=0)
    assert all(np.corrcoef(new[name], known[name])[0, 1] > 0.4 for name in known)


def test_a_run_fetches_decodes_and_describes_nothing_again(stored):
    before = kept_files(stored)
    # The links lead to a server that is gone, so make sure first that none would be followed.
    assert costly(stored.run("--dry-run")) == set()
    assert costly(stored.run()) == set()
    assert kept_files(stored) == before
    expected = pd.read_csv("expected/scores.csv", index_col=0)
    np.testing.assert_allclose(Study().scores(), expected, atol=1e-3)
    assert_exports_as_released()


def test_embeddings_are_kept(stored):
    pytest.importorskip("transformers", reason="needs the deep extra: run `make deep`")
    stored.configure(spaces=["color", {"name": "tiny", "model": "model", "precision": "float32"}])
    jobs = stored.run("--dry-run")
    assert any("tiny" in job for job in jobs)
    assert costly(jobs) == set()


def test_every_record_of_the_label_store_stays(stored):
    before = records()
    main(["import", "tower_val.txt", "--annotator", "third"])
    assert before < records()


def test_its_label_store_is_whole_after_the_steps_to_the_latest_format(stored):
    before = records()
    assert ask_store("PRAGMA user_version") == {(1,)}
    Path("detector.csv").write_text("image,concept,probability\n0089.jpg,sun,0.75\n")
    main(["import", "detector.csv", "--machine"])
    assert ask_store("PRAGMA user_version") == {(5,)}
    assert before < records()
    main(["export", "--format", "labels"])
    now, then = (pd.read_csv(f"{folder}/labels.csv") for folder in ("exports", "expected"))
    pd.testing.assert_frame_equal(now, then)
