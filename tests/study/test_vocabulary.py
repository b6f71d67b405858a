"""A keyword list's terms as concepts, and whose the labels are when it is edited."""

import random

import pytest

from search_or_label.errors import StudyError
from search_or_label.labels.records import Judgement
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.library.library import Photo
from search_or_label.settings.concepts import name_key, path_key
from search_or_label.settings.loading import load_config
from search_or_label.study.user_files import UserFiles, named_files
from search_or_label.study.vocabulary import general_concepts, namesake_notices

CRANES = "Animals|Birds|crane\n[Things]|Machines|crane\n"
BIRD = "Animals|Birds|crane"
MACHINE = "Things|Machines|crane"
FORBIDDEN = """african arab asian black-person buddhist caucasian christian hindu indian jew jewish
    muslim sikh nun monk priest imam rabbi gay lesbian transgender disabled blind deaf wheelchair
    pregnant obese fat ugly homeless beggar criminal terrorist prisoner drunk refugee immigrant
    man woman boy girl ape monkey gorilla chimpanzee nude naked"""


class Listed:
    """A study with a label store, whose list is edited."""

    def __init__(self, folder):
        self.layout = Layout(folder)
        with LabelStore(self.layout.label_store) as store:
            store.actions.begin()

    def read(self, text, **settings):
        """Return the concepts by their paths."""
        (self.layout.root / "keywords.txt").write_text(text)
        self.config = load_config({"photos": "photos", "vocabulary": "keywords.txt"} | settings)
        self.files = UserFiles(self.layout, self.config)
        return {"|".join(own.path or [own.name]): own for own in self.files.concepts}

    def label(self, *names):
        with LabelStore(self.layout.label_store) as store:
            store.add({"ann": [Judgement(Photo("a.jpg", "0" * 32), name, 1) for name in names]})


@pytest.fixture
def study(tmp_path):
    return Listed(tmp_path)


def holders(concepts, name):
    return [path for path, concept in concepts.items() if name_key(name) in concept.label_keys]


def test_levels_become_parents_and_tell_namesakes_apart(study):
    concepts = study.read(CRANES + "Animals|[Pets]|dog {hound}\n")
    assert {path: (own.name, own.spoken_name, own.parent) for path, own in concepts.items()} == {
        "Animals": ("Animals", "Animals", None),
        "Animals|Birds": ("Birds", "Birds", "Animals"),
        BIRD: ("crane (Birds)", "crane", "Birds"),
        "Animals|Pets|dog": ("dog", "dog", "Animals"),
        "Things|Machines": ("Machines", "Machines", None),
        MACHINE: ("crane (Machines)", "crane", "Machines"),
    }
    assert concepts["Animals|Pets|dog"].synonyms == ("hound",)
    assert study.layout.root / "keywords.txt" in named_files(study.layout, study.config)


def test_no_two_terms_get_one_name(study):
    concepts = study.read("x\nA|Other|x\nB|Other|x\nC|x\nx (C)\n")
    assert sorted(own.name for own in concepts.values() if own.name.startswith("x")) == [
        *("x", "x (2)", "x (A, Other)", "x (B, Other)", "x (C)")
    ]


def test_an_entry_refines_its_term_and_relations_may_name_terms(study):
    entries = [
        {"name": "Fowl", "former_names": ["birds"], "description": "alive"},
        {"name": "our hen", "parent": "Birds"},
    ]
    concepts = study.read(CRANES, concepts=entries, at_most_one_of=[["Fowl", "Machines"]])
    fowl = concepts["Animals|Birds"]
    assert (fowl.name, fowl.description, fowl.parent) == ("Fowl", "alive", "Animals")
    assert (concepts[BIRD].parent, len(concepts)) == ("Fowl", 6)
    assert len(study.files.relations.members) == 6
    with pytest.raises(StudyError, match="names of two terms"):
        study.read(CRANES, concepts=[{"name": "Animals", "former_names": ["Machines"]}])


@pytest.mark.parametrize("entries", [[], [{"name": "crane", "description": "a bird"}]])
def test_the_machine_never_gets_the_labels_of_the_bird(study, entries):
    study.read(BIRD, concepts=entries)
    study.label("crane")
    assert holders(study.read(CRANES, concepts=entries), "crane") == [BIRD]
    for _ in range(2):
        assert MACHINE not in holders(study.read(MACHINE, concepts=entries), "crane")
    assert holders(study.read(CRANES, concepts=entries), "crane") == [BIRD]


def test_a_concept_of_the_users_becomes_the_term_of_its_name(study):
    study.read("cat", concepts=[{"name": "dog", "former_names": ["dgo"]}])
    study.label("dgo")
    assert holders(study.read("cat\nPets|dog"), "dgo") == ["Pets|dog"]


def test_a_kept_suggestion_takes_its_place_in_a_later_list(study):
    kept = ["animal", {"name": "dog", "path": ["Nature", "animal", "dog"], "parent": "animal"}]
    study.read("cat", concepts=kept)
    study.label("dog")
    dog = study.read("Pets|dog", concepts=kept)["Pets|dog"]
    assert (dog.name, dog.parent) == ("dog", "Pets")


def test_an_entry_that_may_mean_either_namesake_gets_a_notice(study):
    study.read(CRANES, concepts=["crane"])
    (notice,) = namesake_notices(study.files.concepts)
    assert "crane (Birds) and crane (Machines)" in notice


def test_a_rename_is_not_guessed_but_can_be_declared(study):
    study.read("Pets|dog")
    study.label("dog")
    assert holders(study.read("Pets|dogg"), "dog") == []
    study.read("Pets|dogg", concepts=[{"name": "dogg", "former_names": ["dog"]}])
    assert holders(study.read("Pets|dogg"), "dog") == ["Pets|dogg"]


def test_a_whole_list_may_go_into_the_plural(study):
    study.read("Bird|crane\nMachine|crane")
    study.label("crane (Bird)")
    assert holders(study.read("Birds|cranes\nMachines|cranes"), "crane (Bird)") == ["Birds|cranes"]


def test_a_plural_at_another_place_is_another_term(study):
    study.read("Materials|glass")
    study.label("glass")
    assert holders(study.read("Clothing|glasses"), "glass") == []


def edited(rng, step, paths, gone):
    """Return the terms' paths, by id, after a random edit; and any synonym, by id."""
    term = rng.choice(sorted(paths))
    *above, word = paths[term]
    elsewhere = rng.choice("AB"), rng.choice("PQR")
    depth = rng.randrange(2)
    renamed = {
        own: (*path[:depth], f"L{step}", *path[depth + 1 :])
        for own, path in paths.items()
        if path[: depth + 1] == paths[term][: depth + 1]
    }
    edits = [
        (paths | {f"new {step}": (*elsewhere, rng.choice(["crane", "bat"]))}, {}),
        ({own: path for own, path in paths.items() if own != term}, {}),
        (paths | dict(rng.sample(sorted(gone.items()), min(len(gone), 1))), {}),
        (paths | {term: (*elsewhere, word)}, {}),
        (paths | renamed, {}),
        (paths | {term: (*above, word.swapcase())}, {}),
        (paths | {term: (*above, word[:-1] if word[-1] in "sS" else f"{word}s")}, {}),
        (paths | {term: (*above, f"word{step}")}, {term: word}),
    ]
    return rng.choice(edits)


@pytest.mark.parametrize("seed", range(12))
def test_through_random_edits_each_term_keeps_its_own_labels_and_no_others(study, seed):
    rng, gone, labelled = random.Random(seed), {}, {}
    paths = {"bird": ("A", "P", "crane"), "machine": ("B", "Q", "crane"), "bat": ("A", "P", "bat")}
    for step in range(40):
        after, synonyms = edited(rng, step, paths, gone) if step else (paths, {})
        places = list(map(path_key, (gone | paths | after).values()))
        # What is put where another term was is that term, come back.
        if not after or len(set(places)) < len(places):
            continue
        gone = {own: path for own, path in (gone | paths).items() if own not in after}
        paths = after
        lines = [f"{'|'.join(path)} {{{synonyms.get(own, '')}}}" for own, path in paths.items()]
        concepts = study.read("\n".join(rng.sample(lines, len(lines))))
        for name, term in labelled.items():
            assert holders(concepts, name) == (["|".join(paths[term])] if term in paths else [])
        if rng.random() < 0.6:
            term = rng.choice(sorted(paths))
            study.label(name := concepts["|".join(paths[term])].name)
            labelled[name] = term


def test_the_general_vocabulary_names_each_subject_once_and_judges_nobody():
    concepts = general_concepts()
    assert 1000 <= len(concepts) <= 2000
    assert all(concept.name == concept.path[-1] for concept in concepts)
    phrases = [name_key(word) for own in concepts for word in (own.name, *own.synonyms)]
    assert len(set(phrases)) == len(phrases)
    assert set(map(name_key, FORBIDDEN.split())).isdisjoint(phrases)
