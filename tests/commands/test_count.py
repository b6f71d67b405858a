"""What the terminal says around a count."""

import re
import shlex
import signal

import pytest

from search_or_label.commands.main import main
from tests.workbench.studies import Study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study.draw(tmp_path_factory.mktemp("counted"))


def command_after(study, arguments, pages):
    """The words of the command that `label` names when it is stopped."""
    with study.command(*arguments) as (process, client):
        client.work(most=pages)
        process.send_signal(signal.SIGINT)
        return shlex.split(re.findall("`(.*?)`", process.stdout.read())[-1])


def test_a_stopped_count_names_the_command_that_finishes_it(study):
    arguments = ["--goal", "count", "--concept", "not sun", "--within", "0.05"]
    assert command_after(study, arguments, pages=1)[-6:] == arguments
    assert command_after(study, arguments, pages=100)[-3:] == ["not sun", "--by", "folder"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--goal audit --recall 0.9 --concept sun", "With --each-concept"),
        ("--within 0.2", "go with --goal count"),
    ],
)
def test_a_count_s_options_are_refused_with_other_goals(study, options, advice):
    with pytest.raises(SystemExit, match=advice):
        main(["label", "--config", str(study.folder / "study.yaml"), *options.split()])
