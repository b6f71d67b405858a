"""A real one-node Slurm that listens on loopback alone, and lives in one scratch folder."""

import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "srun", "squeue", "sinfo")
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
NodeName=localhost NodeAddr={address} CPUs=4 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]


@contextmanager
def running_slurm(folder):
    """Yield the environment in which Slurm's commands reach this cluster."""
    configuration = folder / "slurm.conf"
    # The daemons listen wherever the host's name points, whatever their configuration says.
    address = socket.gethostbyname(socket.gethostname())
    if not ipaddress.ip_address(address).is_loopback:
        pytest.skip(f"Slurm would listen on {address}: point this host's name at 127.0.0.1")
    network = {"address": address, "controller_port": _free_port(), "node_port": _free_port()}
    configuration.write_text(CONFIGURATION.format(folder=folder, user=getpass.getuser(), **network))
    # Snakemake's plugin drops SLURM_CONF before it calls srun inside a job.
    srun = folder / "srun"
    srun.write_text(f'#!/bin/sh\nSLURM_CONF={configuration} exec {shutil.which("srun")} "$@"\n')
    srun.chmod(0o755)
    environment = os.environ | {"SLURM_CONF": str(configuration), "PATH": f"{folder}:{SEARCH_PATH}"}

    def idle():
        command = ["sinfo", "--noheader", "--format=%t"]
        return subprocess.run(command, env=environment, capture_output=True).stdout == b"idle\n"

    with ExitStack() as daemons:

        def start(*command):
            log = daemons.enter_context((folder / f"{command[0]}.out").open("w"))
            daemon = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            daemons.enter_context(daemon)
            daemons.callback(daemon.terminate)

        subprocess.run(["mungekey", f"--keyfile={folder}/munge.key"], env=environment, check=True)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
        _wait_until((folder / "munge.sock").exists, folder)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        _wait_until(idle, folder)
        yield environment


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _wait_until(ready, folder):
    deadline = time.monotonic() + 90
    while not ready():
        assert time.monotonic() < deadline, [log.read_text() for log in folder.glob("*.out")]
        time.sleep(0.3)
