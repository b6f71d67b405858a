import logging
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from search_or_label.commands import progress
from search_or_label.project.paths import Project
from search_or_label.report.closing import closing_words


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
        Project(), folder.parent / "x.yaml", folder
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


def test_progress_tells_how_long_the_running_stage_has_left(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    logger = logging.Logger("quiet")
    with progress.Progress(logger) as watcher:
        stats = {"embed_photos": 11, "all": 1, "total": 12}
        logger.info("", extra={"event": LogEvent.RUN_INFO, "stats": stats})
        for job in (1, 2):
            started = {"event": LogEvent.JOB_INFO, "jobid": job, "rule_name": "embed_photos"}
            logger.info("", extra=started)
        now[0] = 120
        logger.info("", extra={"event": LogEvent.JOB_FINISHED, "job_id": 1})
        watcher.report()
    expected = "[0:02:00] 1 of 12 jobs done; now embed photos 1 of 11 (about 20 minutes left)"
    assert expected in capsys.readouterr().err
