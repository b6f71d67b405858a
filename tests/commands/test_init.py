from pathlib import Path

import pytest

from search_or_label.settings.inputs import SIGLIP_2
from search_or_label.settings.loading import read_config
from tests.media import packet_of


@pytest.fixture(autouse=True)
def without_deep(monkeypatch, add_photos):
    monkeypatch.setattr("search_or_label.features.spaces.find_spec", lambda name: None)
    add_photos("a.jpg", "b.jpg")


def written(path="study.yaml"):
    return read_config(Path(path))


def test_a_new_study_searches_commons_once_it_has_a_contact(command):
    said = command("init", "photos", "--concepts", "dog")
    assert (written().web.source, written().web.contact) == (("commons",), None)
    assert [space.name for space in written().spaces] == ["color", "texture", "edge"]
    assert all(part in said for part in ("2 photos", "should take about", "`contact`"))
    said = command(
        "init", "photos", "--concepts", "dog", "--contact", "me@example.org", "--config", "b.yaml"
    )
    assert said.endswith("Next: search-or-label run --config b.yaml\n")


def test_with_the_deep_extra_it_takes_siglip_and_names_faster_choices(command, monkeypatch):
    monkeypatch.setattr("search_or_label.features.spaces.find_spec", lambda name: True)
    seconds = {"siglip": 3600, "dinov2": 900}
    monkeypatch.setattr("search_or_label.commands.forecast._embedding_pace", seconds.get)
    monkeypatch.setattr("search_or_label.features.hardware.cores", lambda: 1)
    said = command("init", "photos", "--concepts", "dog", "--web", "none")
    assert [space.name for space in written().spaces] == ["siglip"]
    assert "should take about 2 hours" in said
    assert "With `spaces: [dinov2]`, about 3" in said


def test_a_library_that_would_take_siglip_hours_gets_dinov2_if_it_has_examples(
    command, monkeypatch
):
    monkeypatch.setattr("search_or_label.features.spaces.find_spec", lambda name: True)
    monkeypatch.setattr("search_or_label.commands.forecast._embedding_pace", lambda _: 10**7)
    monkeypatch.setattr("search_or_label.commands.init.is_cached", lambda _: False)
    assert "more accurate, and reads text" in command("init", "photos", "--concepts", "dog")
    assert [space.name for space in written().spaces] == ["dinov2"]
    command("init", "photos", "--concepts", "dog", "--web", "none", "--config", "b.yaml")
    assert [space.model for space in written("b.yaml").spaces] == [SIGLIP_2]


def test_any_name_survives_the_settings_file(command):
    names = ["no", "007", "a: b #c", '"{x}"/y', "=1+1", "犬", "null"]
    command("init", "photos", "--concepts", *names, "cat, dog", "--concepts=-x", "--web", "none")
    assert [concept.name for concept in written().concepts] == [*names, "cat", "dog", "-x"]
    assert written().web is None


def test_paths_are_taken_from_where_the_command_is_typed(command, folder):
    Path("web/dog").mkdir(parents=True)
    command("init", "photos", "--web", "web", "--config", "new/study.yaml")
    config = written("new/study.yaml")
    assert (config.photos, config.web.folder) == (folder / "photos", folder / "web")
    assert [concept.name for concept in config.concepts] == ["dog"]


def test_folder_names_and_keywords_are_used_where_they_name_a_concept(command, add_photos):
    add_photos("Dogs/c.jpg", xmp=packet_of("cat"))
    command("init", "photos", "--concepts", "dog")
    assert (written().tags.folders, written().tags.keywords) == (True, False)
    command("init", "photos", "--concepts", "cat", "--config", "cat.yaml")
    assert (written("cat.yaml").tags.folders, written("cat.yaml").tags.keywords) == (False, True)


def test_a_study_is_never_overwritten(command):
    Path("study.yaml").write_text("mine")
    with pytest.raises(SystemExit, match="is there already"):
        command("init", "photos", "--concepts", "dog")
    assert Path("study.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nowhere --concepts dog", "no such folder"),
        ("photos --concepts dog Dog", "more than once"),
        ("photos --concepts dog --web bing", "'bing' is no folder"),
        ("photos --concepts dog --tags gone.csv", "no such file"),
        ("photos --concepts dog --contact me", "e-mail address"),
    ],
)
def test_a_slip_writes_nothing(command, words, cause):
    with pytest.raises(SystemExit, match=cause):
        command("init", *words.split())
    assert not Path("study.yaml").exists()


def test_a_keyword_list_stays_in_its_file(command, add_photos):
    add_photos("2020 gulls/a.jpg")
    Path("keywords.txt").write_text("Birds\n\tgull\n\tcrane\n")
    said = command("init", "photos", "--vocabulary", "keywords.txt", "--concepts", "boat")
    config = written()
    assert (config.vocabulary, config.web, config.tags.folders) == ("keywords.txt", None, True)
    assert [concept.name for concept in config.concepts] == ["boat"]
    assert "3 terms of keywords.txt, with boat" in said
    assert "cannot read names" in said


def test_the_general_vocabulary_is_counted_and_not_listed(command):
    assert len(command("init", "photos", "--vocabulary", "General")) < 1000
    assert (written().vocabulary, written().concepts) == ("general", ())
