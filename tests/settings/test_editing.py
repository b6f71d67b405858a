import pytest

from search_or_label.errors import StudyError
from search_or_label.settings.editing import edit_concepts
from search_or_label.settings.loading import read_config

BEFORE = "# Mine\nphotos:   photos  # here\n\n# What to tag\n"
AFTER = "\n# Spare time\nbudget_hours: 1.50\n"
LISTS = {
    "block": "concepts:\n- dog  # no toys\n- cat\n",
    "indented": "concepts:\n  - name: dog  # no toys\n    query: pet\n  - cat\n",
    "flow": "concepts: [dog, cat]  # no toys\n",
    "commas": "concepts: dog, cat  # no toys\n",
}


@pytest.fixture
def edit(tmp_path):
    def edit(text, change):
        (path := tmp_path / "study.yaml").write_text(text)
        try:
            edit_concepts(path, read_config(path).concepts, change)
        finally:
            edit.text = path.read_text()
        return read_config(path).concepts

    return edit


@pytest.mark.parametrize("listed", LISTS.values(), ids=LISTS)
def test_comments_order_and_layout_survive(edit, listed):
    def change(concepts):
        concepts.add("bird", examples=["a, b.jpg"])
        concepts.rename("cat", "kitten")

    dog, kitten, bird = edit(BEFORE + listed + AFTER, change)
    assert (dog.name, kitten.former_names, bird.examples) == ("dog", ("cat",), ("a, b.jpg",))
    assert edit.text.startswith(f"{BEFORE}concepts:")
    assert edit.text.endswith(AFTER)
    assert "# no toys" in edit.text


@pytest.mark.parametrize("listed", LISTS.values(), ids=LISTS)
def test_removing_keeps_the_comments_on_others(edit, listed):
    assert len(edit(BEFORE + listed + AFTER, lambda concepts: concepts.remove("CAT"))) == 1
    assert "# no toys" in edit.text
    assert edit.text.endswith(AFTER)


@pytest.mark.parametrize("name", ["no", "1.10", "a: b", "#x", "[x], {y}", "犬", "null", "- 'x\""])
@pytest.mark.parametrize("listed", ["", "concepts:\n", "concepts: []\n", LISTS["flow"]])
def test_a_name_stays_text(edit, name, listed):
    added = edit(f"{listed}photos: photos", lambda concepts: concepts.add(name, description=name))[
        -1
    ]
    assert (added.name, added.description) == (name, name)


def test_an_edit_that_would_break_the_study_changes_nothing(edit):
    text = f"{BEFORE}{LISTS['flow']}one_of: [[dog, cat]]\n"
    with pytest.raises(StudyError, match="`one_of` names 'cat'"):
        edit(text, lambda concepts: concepts.remove("cat"))
    assert edit.text == text
