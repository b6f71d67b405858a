from pathlib import Path

import pytest

from search_or_label.errors import StudyError
from search_or_label.settings.loading import load_config, read_config

pytestmark = pytest.mark.usefixtures("folder")

CLEAN = "photos: p\nconcepts: [dog, stop sign]\nspaces: [color, edge]\n"


def read(text):
    Path("study.yaml").write_bytes(text.encode())
    return read_config(Path("study.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("[", "").replace("]", ""),
        CLEAN + "tags:\nweb:\n",
        "photos: p/\nconcepts:\n- dog\n- name: stop sign\n  query:\n-\nspaces: [Color, EDGE]\n",
    ],
)
def test_settings_as_people_type_them(text):
    assert read(text) == read(CLEAN)


def test_the_home_folder_can_be_a_tilde():
    assert read("photos: ~/Pictures").photos == Path.home() / "Pictures"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs one setting a line"),
        ("photos:p", "needs one setting a line"),
        (CLEAN + "lables: x.csv", "unknown setting 'lables'; did you mean 'labels'"),
        (CLEAN + "web: {sorce: commons}", "web: unknown setting 'sorce'; did you mean 'source'"),
        (CLEAN + "concepts: [cat]", "line 4: `concepts` is set twice"),
        (CLEAN + "web:\n\tsource: commons", "line 5: is not valid YAML"),
        (CLEAN + 'labels: "C:\\Users\\l.csv"', "line 4: is not valid YAML"),
        (CLEAN + "budget_hours: 1:30", "budget_hours: .*got '1:30'"),
        (CLEAN + "budget_hours: 1,5", "budget_hours: .*got '1,5'"),
        ("photos: p\nconcepts: [no]", "put them in quotes"),
        ("photos: p\nconcepts: [Dog, dog]", "has 'dog' more than once"),
        ("photos: p\nspaces: [{name: edge, size: 99}]", "`size` is for pretrained models"),
        ("photos: [a, b]", "photos: must be one path"),
    ],
)
def test_a_slip_is_named(text, cause):
    with pytest.raises(StudyError, match=f"^study.yaml.*{cause}"):
        read(text)


def test_a_choice_may_be_typed_in_any_case():
    typed = load_config({"photos": "p", "learner": "Paper", "free_models": ["SEARCH"]})
    assert (typed.learner, typed.free_models) == ("paper", ("search",))


@pytest.mark.parametrize("name", ["747", "1.10", "010", "7_47", "1:30", "2024-06-01"])
def test_a_name_that_looks_like_a_number_is_kept_as_typed(name):
    config = read(
        f"photos: {name}\nlabels: l.csv\nlabels_complete: {name}\n"
        f"concepts: [{{name: {name}, tags: [{name}]}}]\nexport: {{thresholds: {{{name}: 1}}}}"
    )
    assert (config.photos, config.labels_complete) == (Path(name), (name,))
    assert [(concept.name, concept.tags) for concept in config.concepts] == [(name, (name,))]
    assert config.export.thresholds == {name: 1}


def test_a_quantity_is_read_in_decimal():
    config = read("photos: p\nbudget_hours: 1.10\nseed: 010\nshard_size: 1_000")
    assert (config.budget_hours, config.seed, config.shard_size) == (1.1, 10, 1000)


@pytest.mark.parametrize(("typed", "meant"), [("1", True), ("0", False), ("[1]", ("1",))])
def test_labels_complete_takes_one_and_zero_for_yes_and_no(typed, meant):
    assert read(f"photos: p\nlabels: l.csv\nlabels_complete: {typed}").labels_complete == meant
