import subprocess

import pytest

from tests.workflow import slurm
from tests.workflow.studies import ROOT, Study, assert_same_results


@pytest.mark.cluster
def test_a_study_run_through_slurm_gives_the_results_of_a_local_run(tmp_path, tmp_path_factory):
    if missing := slurm.missing_programs():
        pytest.fail(
            f"Install Slurm and MUNGE first: see docs/guide/large-collections.md. No {missing}."
        )
    local = Study.draw(tmp_path / "local", concepts=["sun"], shard_size=1000)
    submitted = local.copy(tmp_path / "submitted")
    local.run()

    with slurm.running_slurm(tmp_path_factory.mktemp("slurm")) as environment:
        arguments = ["--profile", ROOT / "profiles/slurm", "--retries", "0"]
        # This cluster keeps no accounts, and its jobs take seconds.
        arguments += ["--slurm-status-command", "squeue", "--seconds-between-status-checks", "1"]
        arguments += ["--slurm-init-seconds-before-status-checks", "1"]
        steps = submitted.run(*arguments, env=environment, timeout=1500)
        queue = ["squeue", "--noheader", "--states=all", "--format=%T"]
        states = subprocess.check_output(queue, env=environment, text=True).split()

    assert set(states) == {"COMPLETED"}
    assert len(states) < len(steps), "small steps should share a job"
    assert_same_results(submitted, local)
