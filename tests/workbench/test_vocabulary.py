"""Keyword lists and kept suggestions, through the server."""

from base64 import b64encode

import pytest

from search_or_label.settings.loading import read_config
from search_or_label.study.vocabulary import general_concepts
from tests.workbench.studies import CONCEPTS

LIST = "Birds\n\tcrane\n\tgull\n\t\t{seagull}\n[Machines]\n\tcrane\n"
TERMS = ["Birds", "crane (Birds)", "crane (Machines)", "gull"]


@pytest.fixture
def client(study):
    with study.serve() as client:
        yield client


def upload(client, text=LIST, name="keywords.txt"):
    body = {"name": name, "content": b64encode(text.encode()).decode(), "annotator": "ann"}
    return client.post("/api/vocabulary", json=body)


def concepts(client):
    return {concept["name"]: concept for concept in client.read("study")["concepts"]}


def reverse(client, way):
    return client.post(f"/api/actions/latest/{way}", json={"annotator": "ann"})


def test_an_upload_is_one_action_and_overwrites_nothing(study, client):
    settings = (file := study.folder / "study.yaml").read_text()
    (study.folder / "keywords.txt").write_text("mine")
    reply = upload(client, name="../keywords.sh").json()
    assert (reply["file"], reply["terms"]) == ("keywords-2.txt", 4)
    assert (study.folder / "keywords.txt").read_text() == "mine"
    assert concepts(client).keys() == {*CONCEPTS, *TERMS}
    undone = reverse(client, "undo").json()
    assert undone["text"] == "Added the keyword list keywords-2.txt, with 4 terms"
    assert (list(concepts(client)), file.read_text()) == (CONCEPTS, settings)
    reverse(client, "redo").raise_for_status()
    assert concepts(client).keys() == {*CONCEPTS, *TERMS}

    client.write("labels", annotator="bob", concept="gull", present=["0001.jpg"])
    assert "bob has labelled 'gull'" in reverse(client, "undo").json()["detail"]


def test_a_bad_upload_names_its_line_and_leaves_nothing(study, client):
    before = set(study.folder.glob("*.txt"))
    reply = upload(client, "dog\n{hound\n")
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("keywords.txt, line 2: ")
    assert set(study.folder.glob("*.txt")) == before


def test_a_term_is_refined_by_an_entry_and_never_removed(study, client):
    upload(client).raise_for_status()
    settings = (file := study.folder / "study.yaml").read_text()
    change = {"concept": "crane (Birds)", "name": "Grus", "description": "alive"}
    client.write("concepts", "PATCH", annotator="ann", **change)
    assert [own.name for own in read_config(file).concepts] == [*CONCEPTS, "Grus"]
    term = concepts(client)["Grus"]
    assert (term["looks_for"], term["path"]) == ("crane", ["Birds", "crane"])
    refusal = client.delete("/api/concepts", params={"concept": "Grus"})
    assert (refusal.status_code, "keywords.txt" in refusal.text) == (409, True)
    assert client.post("/api/concepts", json={"name": "Gull"}).status_code == 409
    reverse(client, "undo").raise_for_status()
    assert (concepts(client).keys(), file.read_text()) == ({*CONCEPTS, *TERMS}, settings)
    reverse(client, "redo").raise_for_status()
    assert concepts(client)["Grus"]["description"] == "alive"


def test_labels_in_a_new_store_follow_an_edit_of_the_file(study):
    (file := study.folder / "keywords.txt").write_text("Birds\n\tcrane\n")
    study.configure(vocabulary="keywords.txt")
    with study.serve() as client:
        client.write("labels", annotator="ann", concept="crane", present=["0001.jpg"])
        file.write_text(LIST)
        assert concepts(client).keys() == {*CONCEPTS, *TERMS}
    assert study.labels("crane (Birds)") == {"0001.jpg": 1}
    assert study.labels("crane (Machines)") == {}


def test_suggestions_are_kept_in_one_action(study, client):
    names = [term.name for term in general_concepts() if term.name not in CONCEPTS][:300]
    reply = client.write("suggestions", names=[*names, "sun", names[0]], annotator="ann")
    assert reply["kept"] == names
    baby = next(own for own in study.config.concepts if own.name == "baby")
    assert (baby.parent, baby.path, baby.synonyms) == (
        "person",
        ("People", "person", "baby"),
        ("infant",),
    )
    assert client.write("suggestions", names=["baby"]) == {"action": None, "kept": []}
    assert "and 297 more" in reverse(client, "undo").json()["text"]
    assert list(concepts(client)) == CONCEPTS
    reverse(client, "redo").raise_for_status()
    assert concepts(client).keys() == {*CONCEPTS, *names}


def test_a_kept_suggestion_can_be_renamed_and_removed_like_any_concept(study, client):
    def baby():
        return study.config.concepts[len(CONCEPTS)]

    client.write("suggestions", names=["baby"], annotator="ann")
    assert baby().parent is None
    reverse(client, "undo").raise_for_status()
    client.write("suggestions", names=["baby", "person"], annotator="ann")
    client.delete("/api/concepts?concept=person&annotator=ann").raise_for_status()
    assert baby().parent is None
    reverse(client, "undo").raise_for_status()
    client.write("concepts", "PATCH", concept="baby", name="Tom")
    assert (baby().parent, baby().path) == ("person", ("People", "person", "Tom"))
    assert client.post("/api/suggestions", json={"names": ["type 7"]}).status_code == 422
