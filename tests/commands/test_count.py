"""What the terminal says around a count."""

import re
import shlex
import signal

import pytest
import yaml
from PIL import Image

from search_or_label.commands.arguments import build_parser
from search_or_label.commands.main import main
from search_or_label.study.counting import Counting, as_query
from search_or_label.study.folder import StudyFolder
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


def test_the_options_that_a_count_names_ask_for_that_very_count(tmp_path):
    file = Study.draw(tmp_path).folder / "study.yaml"
    names = ["sun", "moon", "sun and moon", "not sun", "-star"]
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"concepts": names}))
    snapshot = StudyFolder(file).snapshot()
    for query in [*names, *(f'"{name}"' for name in names)]:
        meant = Counting.of(snapshot, query)
        (wanted,) = build_parser().parse_args(["label", *shlex.split(meant.options)]).concept
        asked = Counting.of(snapshot, as_query(snapshot, wanted))
        assert asked.concepts == meant.concepts
        assert (asked.tally.truth == meant.tally.truth).all()


def test_a_folder_as_the_table_is_named_in_the_error(study, tmp_path):
    with pytest.raises(SystemExit, match=f"{re.escape(str(tmp_path))}: Is a folder"):
        main(["count", "sun", "--config", str(study.folder / "study.yaml"), "--out", str(tmp_path)])


def test_a_count_that_unread_photos_hold_up_asks_for_a_run(tmp_path):
    study = Study.draw(tmp_path)
    with study.serve() as client:
        client.write("count", query="sun", within=0.3)
        client.work(most=1)
    for number in range(20):
        Image.new("RGB", (32, 32), (number, 0, 0)).save(study.folder / f"photos/new-{number}.png")
    counting = Counting.of(study.snapshot(), "sun")
    assert counting.outlook(0.1) == "A count within 10% needs a run first, to read 20 photos."


def test_no_forecast_is_said_to_grow_past_the_photos_that_there_are(tmp_path):
    outlook = Counting.of(Study.draw(tmp_path).snapshot(), "sun").outlook(0.01)
    assert "should take about" in outlook
    assert "several times" not in outlook
