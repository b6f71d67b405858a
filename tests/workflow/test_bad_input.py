"""Bad input stops the planner, and so the run before any job, with the file and the cause."""

from pathlib import Path

import pytest

from search_or_label.errors import StudyError
from search_or_label.layout import Layout

layout = Layout()


@pytest.mark.parametrize(
    ("settings", "table", "message"),
    [
        ({"photos": "nowhere"}, "", "nowhere: there is no such folder"),
        ({"photos": "empty"}, "", "empty: holds no photos"),
        ({"web": {"folder": "nowhere"}}, "", "nowhere: there is no such folder"),
        ({"labels": "gone.csv"}, "", "gone.csv: there is no such file"),
        ({"tags": "empty"}, "", "empty: is a folder"),
        ({"labels": "t.csv"}, "id,what\na,dog", "t.csv: needs .* image, concept, but has: id,what"),
        ({"labels": "t.csv"}, "image,what\na,dog", "t.csv: needs a column 'concept'"),
        ({"tags": "t.csv"}, "image,word\na,dog", "t.csv: needs a column 'tag' or 'caption'"),
        ({"labels": "t.csv"}, "image,dog\nz.jpg,0", "t.csv: no row matches a photo.*'z.jpg'"),
        ({"labels": "t.csv", "labels_complete": "x"}, "image,dog\na,0", "'x' is not a photo"),
        ({"spaces": ["colour"]}, "", "unknown space 'colour'; did you mean 'color'"),
    ],
)
def test_nothing_is_planned(plan, settings, table, message):
    Path("empty").mkdir()
    Path("t.csv").write_text(table)
    with pytest.raises(StudyError, match=message):
        plan(**settings)
    assert not layout.results.exists()


def test_a_failed_plan_leaves_the_last_one_as_it_was(plan, add_photo):
    plan()
    before = {path: path.read_bytes() for path in layout.plan.rglob("*.json")}
    add_photo("new.jpg")
    with pytest.raises(StudyError):
        plan(tags="gone.csv", seed=1)
    assert {path: path.read_bytes() for path in layout.plan.rglob("*.json")} == before
