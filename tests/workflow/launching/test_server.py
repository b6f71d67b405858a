"""Jobs that fork from the warm server behave as jobs that start by themselves."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from search_or_label.features.working_copies import write_working_copies
from search_or_label.files import write_json
from search_or_label.layout import Layout
from tests.workflow.studies import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the server runs on Linux alone")

# Stands in for Snakemake: starts the server, says where it listens, and waits.
PARENT = """
import os, sys
from search_or_label.workflow.launching import server
server.start()
print(os.environ["STEP_SOCKET"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def parent(tmp_path):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PARENT], cwd=tmp_path, text=True, **pipes) as run:
        run.address = run.stdout.readline().strip()
        yield run


def start_job(parent, folder, listing):
    environment = os.environ | {"STEP_SOCKET": parent.address, "OMP_NUM_THREADS": "1"}
    command = [
        sys.executable,
        "-m",
        "search_or_label.steps",
        "prepare",
        "job.log",
        "pictures",
        listing,
    ]
    return subprocess.Popen(command, cwd=folder, env=environment)


def test_a_jobs_status_and_the_cause_of_its_failure_come_back(parent, tmp_path):
    (tmp_path / "empty.json").write_text('{"images": [], "paths": []}')
    assert start_job(parent, tmp_path, "empty.json").wait() == 0
    assert (tmp_path / "results/prepared/pictures.h5").exists()
    assert start_job(parent, tmp_path, "lost.json").wait() == 1
    assert "lost.json" in (tmp_path / "job.log").read_text()
    assert "lost.json" in parent.communicate()[1]


def test_a_job_ends_with_its_client_and_the_server_with_its_parent(parent, tmp_path):
    os.mkfifo(tmp_path / "never-written.json")
    client = start_job(parent, tmp_path, "never-written.json")
    wait_until((tmp_path / "job.log").exists)
    for process in (client, parent):
        process.kill()
        process.wait()
    # The pipes close only when the server and the job, which share them, have both ended.
    parent.communicate(timeout=60)
    assert not Path(parent.address).parent.exists()


def test_a_job_runs_by_itself_once_the_server_has_died(parent, tmp_path):
    (server,) = psutil.Process(parent.pid).children()
    server.kill()
    wait_until(lambda: server.status() == psutil.STATUS_ZOMBIE)
    (tmp_path / "empty.json").write_text('{"images": [], "paths": []}')
    assert start_job(parent, tmp_path, "empty.json").wait() == 0
    assert (tmp_path / "results/prepared/pictures.h5").exists()
    shutil.rmtree(Path(parent.address).parent)


def test_jobs_that_load_a_model_share_a_worker_until_it_dies(parent, tmp_path):
    def embed():
        environment = os.environ | {"STEP_SOCKET": parent.address, "OMP_NUM_THREADS": "2"}
        step = [
            sys.executable,
            "-m",
            "search_or_label.steps",
            "embed_photos",
            "job.log",
            "s",
            "0",
        ]
        assert subprocess.run(step, cwd=tmp_path, env=environment).returncode == 0
        (server,) = psutil.Process(parent.pid).children()
        return [child for child in server.children() if child.status() != psutil.STATUS_ZOMBIE]

    write_working_copies(Layout(tmp_path).working_copies("0"), [])
    write_json(Layout(tmp_path).listing("0"), {})
    write_json(Layout(tmp_path).weights("s"), {})
    write_json(Layout(tmp_path).setting("device"), "cpu")
    (worker,) = embed()
    assert embed() == [worker]
    worker.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert worker not in embed()
