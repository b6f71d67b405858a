"""Kill the workflow at twenty random moments, and compare the end with an undisturbed run.

Usage: python -m benchmarks.kills
"""

import os
import random
import shutil
import signal
import subprocess
import time

from benchmarks.coco_study import WORK
from tests.workflow.studies import Study, assert_same_results, wait_until

KILLS = 20


def started_jobs(study):
    return {(log, log.stat().st_mtime_ns) for log in (study / "results/logs").rglob("*.log")}


def kill_once(study, rng, usual_start):
    """Return whether the run was still going. One kill in four falls in the planning."""
    before = started_jobs(study)
    with (study / "run.log").open("w") as log:
        run = subprocess.Popen(
            study.command(), cwd=study.folder, start_new_session=True, stdout=log, stderr=log
        )
    if rng.random() < 0.25:
        time.sleep(rng.uniform(0, usual_start))
    else:
        jobs = rng.randint(1, 8)
        wait_until(lambda: len(started_jobs(study) - before) >= jobs or run.poll() is not None)
        time.sleep(rng.uniform(0, 0.2))
    if run.poll() is not None:
        assert run.returncode == 0, f"A rerun failed by itself; see {study / 'run.log'}"
        return False
    os.killpg(run.pid, signal.SIGKILL)
    return run.wait() == -signal.SIGKILL


def main():
    folder, rng = WORK / "kills", random.Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    undisturbed, study = (Study.draw(folder / name) for name in ("undisturbed", "killed"))
    undisturbed.run()
    start = time.perf_counter()
    undisturbed.run()
    usual_start = time.perf_counter() - start

    kills = compared = 0
    while kills < KILLS:
        if kill_once(study, rng, usual_start):
            kills += 1
        else:
            assert_same_results(study, undisturbed)
            compared += 1
            shutil.rmtree(study / "results")
    study.run()
    assert_same_results(study, undisturbed)
    print(f"{kills} kills over {compared + 1} runs, which all ended with the undisturbed results.")


if __name__ == "__main__":
    main()
