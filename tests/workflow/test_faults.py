"""After a fault, either a message names the cause or the rerun gives undisturbed results."""

import fcntl
import os
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from search_or_label.workflow.launching.job import run_job
from tests.media import without_privileges
from tests.workflow.studies import Study, assert_same_results, wait_until


def start_until(study, logs):
    """Start a run, and return once it has begun a job whose log matches."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = subprocess.Popen(study.command(), cwd=study.folder, start_new_session=True, **quiet)
    wait_until(lambda: any((study / "results/logs").glob(logs)) or run.poll() is not None)
    return run


def test_a_killed_run_carries_on_to_the_same_results(finished, tmp_path):
    study = Study.draw(tmp_path)
    for logs in ("prepare/*.log", "train_models/*/*.log", "collect_predictors.log"):
        run = start_until(study, logs)
        os.killpg(run.pid, signal.SIGKILL)
        assert run.wait() == -signal.SIGKILL
    study.run()
    assert_same_results(study, finished)


def test_a_second_run_is_refused_and_leaves_the_plan_alone(study):
    summary = (study / "results/plan/summary.json").read_text()
    study.configure(seed=5)
    with (study / "results/plan/.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        second = study.attempt()
    assert second.returncode == 1
    assert "Another run is at work" in second.stdout
    assert (study / "results/plan/summary.json").read_text() == summary


def test_a_truncated_shard_is_named_and_the_cure_works(finished, study):
    shard = "results/features/color/00001.h5"
    os.truncate(study / shard, 2000)
    failed = study.attempt()
    assert failed.returncode == 1
    assert f"{shard} is damaged" in failed.stdout
    assert "Traceback" not in failed.stdout
    (study / shard).unlink()
    assert "extract_features/color/00001" in study.run()
    assert_same_results(study, finished)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named_and_the_old_output_stays(study, monkeypatch, capsys):
    monkeypatch.chdir(study.folder)
    monkeypatch.setattr("uuid.uuid4", lambda: type("Fixed", (), {"hex": "scratch"}))
    monkeypatch.setattr("logging.root.handlers", [])
    (study / "results/.scratch.part").symlink_to("/dev/full")
    before = (study / "results/catalogue.h5").read_bytes()
    assert run_job("build_catalogue", "job.log") == 1
    assert capsys.readouterr().err.startswith("Error: the disk is full")
    assert (study / "results/catalogue.h5").read_bytes() == before


def test_a_run_warns_of_what_it_cannot_read_and_tries_it_again(folder, add_photo):
    for number in range(12):
        add_photo(f"{number}.jpg")
    Path("study.yaml").write_text("photos: photos\nconcepts: [dog]\nspaces: [color]")
    Path("photos/3.jpg").chmod(0)
    assert (
        "1 files cannot be read, and get no tags, such as '3.jpg'"
        in without_privileges("run").stderr
    )
    Path("photos/3.jpg").chmod(0o644)
    Path("photos/5.jpg").unlink()
    Path("photos/6.jpg").rename("photos/six.jpg")
    assert "cannot be read" not in without_privileges("run").stderr
    assert pd.read_csv("results/skipped.csv").empty
