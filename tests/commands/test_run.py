import logging
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from search_or_label.layout import Layout
from search_or_label.report.closing import closing_words
from search_or_label.workflow import progress
from search_or_label.workflow.workload import Work


def run(*words):
    command = [sys.executable, "-m", "search_or_label", "run", "-c2", *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_run_ends_with_the_verdict_the_report_and_the_next_command(first_run, finished):
    said = first_run[1]
    assert all(name in said for name in [*finished, "kite", "jobs to run"])
    assert "Report: my study/results/report.html" in said
    assert "search-or-label label --config 'my study/study.yaml'" in said
    assert "jobid" not in said


def test_with_nothing_to_do_the_verdict_is_told_again(first_run):
    ended = run("--config", first_run[0] / "study.yaml")
    assert ended.returncode == 0
    assert "Everything is up to date." in ended.stderr
    assert "kite" in ended.stderr


def test_a_config_outside_the_folder_is_not_offered_as_the_next_command(finished, folder):
    assert "save the settings as study.yaml" in closing_words(
        Layout(), folder.parent / "x.yaml", folder
    )


def test_a_failed_job_shows_its_cause(add_photos):
    add_photos("a.jpg")
    for name in "bcd":
        Path(f"photos/{name}.jpg").touch()
    Path("study.yaml").write_text("photos: photos\nconcepts: dog\nspaces: color")
    ended = run()
    assert ended.returncode == 1
    assert ended.stderr.count("3 of 4 photos could not be read") == 1
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize("subcommand", ["run", "export", "label"])
def test_without_a_study_the_way_to_start_one_is_named(command, subcommand):
    with pytest.raises(SystemExit, match=r"no such file.*search-or-label init"):
        command(subcommand)


def test_help_imports_no_heavy_library():
    code = "import sys, search_or_label.commands.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "pandas", "pydantic", "snakemake"}.isdisjoint(loaded)


def test_the_time_left_goes_by_work_and_by_how_far_a_job_has_come(monkeypatch, capsys):
    now, logger = [0], logging.Logger("quiet")
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    with progress.Progress(logger) as watcher:
        logger.info(
            "", extra={"event": LogEvent.RUN_INFO, "stats": {"embed_photos": 11, "total": 11}}
        )
        # Expected to take 2 x 1,000 and 9 x 20 seconds of one core, but twice as slow.
        watcher.expect({job: Work("embed_photos", 1000 if job < 2 else 20) for job in range(11)})
        job = {"jobid": 0, "rule_name": "embed_photos", "threads": 2, "log": ["job.log"]}
        logger.info("", extra={"event": LogEvent.JOB_INFO, **job})
        # It has loaded its model for 50 seconds, which is no sign that it will be slow.
        for seconds, done in [(50, 1), (300, 251)]:
            now[0] = seconds
            Path("job.log").write_text(f"1 of 1000 are done.\n{done} of 1000 are done.\n")
            watcher.report()
    _, loaded, later = capsys.readouterr().err.splitlines()
    assert loaded.startswith("[0:00:50] 4% done, about 18 minutes left; 0 of 11 jobs")
    assert later.startswith("[0:05:00] 15% done, about 32 minutes left; 0 of 11 jobs")
