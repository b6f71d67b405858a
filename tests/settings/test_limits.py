"""Settings that would stand for more than any memory holds."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from search_or_label.errors import StudyError
from search_or_label.settings.loading import MOST_BYTES, read_config

pytestmark = pytest.mark.usefixtures("folder")


def levels(first, wrap):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n}: &a{n} {wrap.format(', '.join([f'*a{n - 1}'] * 9))}\n" for n in range(1, 10)
    )


EXCESSES = {
    "lists": levels("[dog]", "[{}]"),
    "merges": levels("{name: dog}", "{{<<: [{}]}}"),
    "long texts": f"a: &a {'x' * 100_000}\nconcepts: [{'*a, ' * 1000}]",
    "depth": f"concepts: {'[' * 100}",
    "bytes": "#" * (MOST_BYTES + 1),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_run_refuses_nested_aliases_within_a_cap_on_memory_and_time():
    Path("study.yaml").write_text(EXCESSES["lists"])
    command = [sys.executable, "-m", "search_or_label", "run"]
    ended = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert ended.stderr.startswith("Error: study.yaml: is too large")


@pytest.mark.parametrize("kind", EXCESSES)
def test_every_kind_of_excess_is_refused(kind):
    Path("study.yaml").write_text(EXCESSES[kind])
    with pytest.raises(StudyError, match="is too large"):
        read_config(Path("study.yaml"))


def test_an_alias_may_not_hold_itself():
    Path("study.yaml").write_text("concepts: &all [*all]")
    with pytest.raises(StudyError, match="part of itself"):
        read_config(Path("study.yaml"))


def test_aliases_work_within_the_limit():
    concepts = "[{name: dog, tags: &pets [pet, animal]}, {name: cat, tags: *pets}]"
    Path("study.yaml").write_text(f"photos: photos\nconcepts: {concepts}")
    assert read_config(Path("study.yaml")).concepts[1].tags == ("pet", "animal")
