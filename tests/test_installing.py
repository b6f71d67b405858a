"""Which PyTorch `make deep` asks for, with stand-ins for the installers, and the licences' list."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def installs(tmp_path):
    """Runs the script, and returns the installers that it has asked for the CPU build."""

    def program(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def run(wanted="auto", *, reachable=("pip", "uv"), installed="", gpu=False):
        for name in ("bash", "grep", "dirname"):
            (tmp_path / name).symlink_to(shutil.which(name))
        program("uname", "echo Linux")
        if gpu:
            program("nvidia-smi", "")
        for name in ("pip", "uv"):
            answer = f"[ $1 = show ] && echo '{installed}' && exit"
            note = f'case "$*" in *+cpu) echo {name};; esac'
            program(name, f"{answer}\n{note}\nexit {int(name not in reachable)}")
        command = [ROOT / "requirements/cpu_torch.sh", tmp_path, wanted]
        return subprocess.check_output(command, env={"PATH": tmp_path}, text=True).split()

    return run


@pytest.mark.parametrize(
    ("machine", "asked"),
    [
        ({}, ["pip"]),
        ({"reachable": ["uv"]}, ["pip", "uv"]),
        ({"reachable": []}, ["pip", "uv"]),
        ({"gpu": True}, []),
        ({"gpu": True, "wanted": "cpu"}, ["pip"]),
        ({"wanted": "gpu"}, []),
        ({"installed": "Version: 2.0.0"}, []),
        ({"installed": "Version: 2.0.0+cpu"}, ["pip"]),
    ],
)
def test_the_cpu_build_is_for_linux_with_no_gpu_and_never_stops_the_install(
    installs, machine, asked
):
    assert installs(**machine) == asked


def test_the_manual_gives_the_licence_of_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = sum(project["optional-dependencies"].values(), project["dependencies"])
    listed = re.findall(r"`([\w.-]+)`", (ROOT / "docs/reference/licences.md").read_text())
    assert {re.match(r"[\w.-]+", line)[0] for line in needed} - set(listed) == set()
