"""Queries over a study's tags and fields, in Python, the command and the routes."""

import json
import shutil
import time

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import search_or_label
from search_or_label import hdf5
from search_or_label.commands.main import main
from search_or_label.errors import BadRequestError, ConflictError
from search_or_label.library import metadata
from search_or_label.library.queries import QueryError
from search_or_label.study.folder import StudyFolder
from search_or_label.study.selection import select, selected
from search_or_label.workflow.steps.catalogue import build_catalogue
from tests.library.test_queries import NOISE
from tests.shots import scene, write_shot, xmp_of
from tests.workbench.studies import Study

R, R5, PHONE = ("Canon", "Canon EOS R"), ("Canon", "Canon EOS R5"), ("Apple", "iPhone 13")
TOWER, LOUVRE, FIJI = (48.8584, 2.2945), (48.8606, 2.3376), (-16.8, 179.999)
SHOTS = {
    "2021/Paris/a.jpg": (scene(1), "2021:06:30 23:59:58", R5, TOWER),
    "2021/Paris/b.jpg": (scene(1, left=4), "2021:06:30 23:59:59", R5, TOWER),
    "2021/Paris/c.jpg": (scene(2), "2021:07:01 00:00:00", R5, LOUVRE),
    "2021/d.jpg": (scene(3), "2021:01:01 00:00:00", R),
    "2021 [old]/e.jpg": (scene(4), "2023:12:31 12:00:00", PHONE, FIJI),
    "f.jpg": (scene(5),),
    "Ünïcode/gf.jpg": (scene(6),),
}
CONCEPTS = [
    {"name": "stop sign", "synonyms": ["halt"], "former_names": ["sign"]},
    {"name": "crane (Birds)", "path": ["Birds", "crane"], "former_names": ["crane"]},
    {"name": "crane (Machines)", "path": ["Machines", "crane"]},
    "black and white",
    "dog",
]
LABELS = {"stop sign": "ab", "dog": "bcf", "crane (Birds)": "d"}


def letters(images):
    return "".join(image.rpartition("/")[2][0] for image in images)


def found(study, query):
    snapshot = study if hasattr(study, "library") else study.snapshot()
    return letters(snapshot.library.images[select(snapshot, query)])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shots")
    for image, shot in SHOTS.items():
        write_shot(folder / "photos" / image, *shot)
    rows = [
        f"{image},{concept}\n"
        for concept, shown in LABELS.items()
        for image in SHOTS
        if letters([image]) in shown
    ]
    (folder / "labels.csv").write_text("".join(["image,concept\n", *rows]))
    given = {"photos": "photos", "concepts": CONCEPTS, "spaces": ["color"], "labels": "labels.csv"}
    (folder / "study.yaml").write_text(yaml.safe_dump(given | {"labels_complete": True}))
    study = Study(folder)
    study.catalogue_photos()
    return study


@pytest.fixture(scope="module")
def snapshot(original):
    return original.snapshot()


@pytest.fixture
def shots(original, tmp_path):
    return Study(shutil.copytree(original.folder, tmp_path / "shots"))


TERMS = {
    "Stop Sign": "ab",
    "halt": "ab",
    "SIGN": "ab",
    "dog": "bcf",
    "crane (birds)": "d",
    "folder:2021": "abcd",
    "folder:2021/*": "abcd",
    r"folder:.\2021\paris/": "abc",
    "folder:*/Paris": "abc",
    "folder:2021 [old]": "e",
    "folder:üNÏ*": "g",
    "folder:nowhere*": "",
    'folder:"2021/* dog"': "",
    "name:F.JPG": "f",
    "name:f.j": "fg",
    "name:?.jpg": "abcdef",
    "name:paris/b": "b",
    "date:2021": "abcd",
    "date:2021-6": "ab",
    "date:2021-07-01": "c",
    "date:..2021-06-30": "abd",
    "date:2021-07..2023": "ce",
    "date:2022..": "e",
    "camera:canon": "abcd",
    "camera:Canon EOS R": "d",
    "camera:*": "abcde",
    "near:48.8584,2.2945,3100m": "ab",
    "near:48.8584, 2.2945, 3.2 km": "abc",
    "near:-16.8,-179.999": "e",
    "near:0,0,99999km": "abce",
    "added:2001": "abcdefg",
    "added:..2001": "",
    "added:9999": "",
}


@pytest.mark.parametrize(("query", "photos"), [*TERMS.items(), ("source:person", "abcdf")])
def test_each_term_selects_its_photos(snapshot, query, photos):
    assert sorted(found(snapshot, query)) == list(photos)


def joined(parts):
    """Pairs of a query and the same in Python, whose operators bind as the query's do."""
    words = st.sampled_from(["and", "or", "AND", "Or"])
    return st.one_of(
        parts.map(lambda part: (f"not {part[0]}", f"not {part[1]}")),
        parts.map(lambda part: (f"({part[0]})", f"({part[1]})")),
        st.builds(
            lambda a, word, b: (f"{a[0]} {word} {b[0]}", f"{a[1]} {word.lower()} {b[1]}"),
            *(parts, words, parts),
        ),
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.recursive(
        st.sampled_from([(q, f"(p in {p!r})") for q, p in TERMS.items()]), joined, max_leaves=8
    )
)
def test_a_query_selects_what_python_would(snapshot, pair):
    query, python = pair
    assert sorted(found(snapshot, query)) == [p for p in "abcdefg" if eval(python, {"p": p})]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "folder:", "name:", "date:", "camera:", "near:", "added:", "source:"]),
    NOISE | st.text("0129-., km", max_size=14) | st.from_regex(r"\A\d{4}(-\d\d?){0,2}(\.\.)?\Z"),
)
def test_any_value_selects_photos_or_is_pointed_at(snapshot, field, value):
    try:
        assert select(snapshot, field + value).shape == (len(SHOTS),)
    except QueryError as error:
        assert str(error).endswith("^")  # noqa: PT017


@pytest.mark.parametrize(
    ("query", "marked", "advice"),
    [
        ("dog and stop sing", "stop sing", 'Did you mean "stop sign"?'),
        ("crane", "crane", '"crane (Birds)" and "crane (Machines)"'),
        ("black and white", "black", 'Did you mean "black and white"?'),
        ("dog and 2023", "2023", "Did you mean date:2023?"),
        ("-dog", "-dog", "Did you mean not dog?"),
        ("dog halt", "dog halt", "Did you mean dog and halt?"),
        ("dog and fodler:2021", "fodler", "Did you mean folder?"),
        ("not folder:paris", "paris", "Did you mean 2021/Paris?"),
        ("camera:ifone", "ifone", 'Did you mean "Apple iPhone 13"?'),
        ("date:2021-02-30", "2021-02-30", "no date"),
        ("date:2023..2021", "2023..2021", "ends before it starts"),
        ("near:139.7,35.6,1km", "139.7,35.6,1km", "The latitude"),
        ("near:48.8,2.3,500", "48.8,2.3,500", "500m or 500km"),
        ("not folder:2021/* stop sign", "stop sign", "Put `and` or `or`"),
        ("name:.jpg dog", "dog", "Put `and` or `or`"),
        ("date:2021 dog", "dog", "Put `and` or `or`"),
        ("not dog and source:model", "model", "Say which concept"),
    ],
)
def test_a_mistake_offers_what_was_meant(snapshot, query, marked, advice):
    with pytest.raises(BadRequestError) as raised:
        select(snapshot, query)
    problem, shown, carets = str(raised.value).splitlines()
    assert advice in problem
    assert shown[carets.index("^") : len(carets)] == marked


def test_only_the_named_concepts_are_worked_out(original):
    snapshot, asked = original.snapshot(), []

    class Watched:
        dormant = frozenset([snapshot.collection.concept_named("stop sign")])

        def __getitem__(self, concept):
            asked.append(snapshot.concepts[concept].name)
            return snapshot.tags[concept]

    select(snapshot, "dog and source:model or source:person or stop sign", Watched())
    assert set(asked) == {"dog"}


def test_a_source_is_about_the_concepts_beside_it(trained):
    with trained.serve() as client:
        suns, towers = (client.read("tags", concept=name)["images"] for name in ("sun", "tower"))
        both = min(set(suns) & set(towers))
        client.write("labels", annotator="ann", concept="sun", present=[both])
        suns, towers = (client.read("tags", concept=name)["images"] for name in ("sun", "tower"))
    select = search_or_label.Study(trained.folder / "study.yaml").select
    assert select("sun and source:person") == select("source:person") == [both]
    assert select("sun and source:model") == sorted(set(suns) - {both})
    assert select("sun and not source:person") == sorted(set(suns) - {both})
    assert select("tower and source:model") == sorted(towers)
    assert select("tower and source:person") == []
    assert select("(sun or tower) and source:person") == [both]
    assert select("(sun and source:person) and (tower and source:model)") == [both]


def test_a_batch_is_a_persons(study):
    images = study.snapshot().library.images[:2].tolist()
    with study.serve() as client:
        client.write("batches", annotator="ann", concept="sun", photos={"images": images})
        for query in ("source:person", "sun and source:person"):
            assert client.read("photos", where=query)["images"] == images


def test_a_selection_is_of_ids_or_of_what_the_page_shows(shots):
    write_shot(shots.folder / "photos/2021/new.jpg", scene(7), "2021:03:03 03:03:03")
    snapshot = shots.snapshot()
    images = snapshot.library.images
    assert found(snapshot, "date:2021-01..2021-03") == "dn"
    assert letters(images[selected(snapshot, None, "folder:2021", ["2021/Paris/b.jpg"])]) == "acd"
    assert letters(images[selected(snapshot, ["f.jpg"], None, [])]) == "f"


def test_the_routes_select_and_stack(shots):
    a, b = list(SHOTS)[:2]
    with shots.serve() as client:
        assert client.read("photos", where="folder:2021", stacked=True, limit=1) == {
            "images": [a],
            "total": 3,
            "photos": 4,
            "stacks": {a: [a, b]},
        }
        assert client.read("photos", where="not name:a.jpg", stacked=True)["stacks"] == {}
        assert letters(client.read("tags", concept="dog", where="date:2021-07")["images"]) == "c"
        signs = client.read("tags", concept="stop sign", stacked=True)
        assert (signs["total"], signs["photos"], len(signs["scores"])) == (1, 2, 1)
        alike = client.read("search", like=b, where="camera:canon", stacked=True, limit=3)
        assert (sorted(letters(alike["images"])), alike["stacks"]) == (list("bcd"), {b: [b, a]})
        assert client.read("search", like=b, where="date:1999")["images"] == []
        assert client.get("/api/photos", params={"where": "dgo"}).status_code == 422
        filters = client.read("filters")
    folders = {"2021": 4, "2021/Paris": 3, "2021 [old]": 1, "Ünïcode": 1}
    assert filters["folders"] == [{"name": name, "count": n} for name, n in folders.items()]
    assert filters["cameras"][0] == {"name": "Canon EOS R5", "count": 3}
    assert (filters["first_date"], filters["last_date"]) == ("2021-01-01", "2023-12-31")


def test_find_prints_a_selection_or_ranks_within_it(original, capsys):
    def find(*words):
        main(["find", "--config", str(original.folder / "study.yaml"), *words])
        return letters(capsys.readouterr().out.splitlines())

    assert find("--where", "dog") == "bcf"
    assert find("--where", "date:1999") == ""
    assert find("--where", "dog", "--like", "2021/Paris/a.jpg", "--limit", "1") == "b"
    with pytest.raises(SystemExit, match="Did you mean dog"):
        find("--where", "dgo")
    main(["find", "--config", str(original.folder / "study.yaml"), "--where", "date:1999"])
    assert "No photo matches." in capsys.readouterr().err


def test_sidecars_and_edits_count_without_a_run(shots):
    photos, folder = shots.folder / "photos", StudyFolder(shots.folder / "study.yaml")
    assert found(before := folder.snapshot(), "date:1952") == ""
    (photos / "2021/d.xmp").write_bytes(xmp_of('exif:DateTimeOriginal="1952-07-04T10:00+02:00"'))
    # The first is c's own time in UTC, and the second somebody's correction.
    for image, taken in {"2021/Paris/c": 1625090400, "2021 [old]/e": 10**9, "f": 10**9}.items():
        notes = {"photoTakenTime": {"timestamp": str(taken)}}
        notes["geoData"] = {"latitude": 10, "longitude": 10} if image == "f" else {}
        (photos / f"{image}.jpg.json").write_text(json.dumps(notes))
    snapshot = folder.snapshot()
    assert snapshot.collection is before.collection
    queries = ["date:1952 and camera:canon", "date:2021-07", "date:2001", "near:10,10"]
    assert [found(snapshot, query) for query in queries] == ["d", "c", "ef", "f"]

    write_shot(photos / "Ünïcode/gf.jpg", scene(6), "1999:09:09 09:09:09", PHONE)
    assert found(shots, "date:1999 and camera:iphone") == "g"
    shots.catalogue_photos()
    assert found(shots, "date:1999 and camera:iphone") == "g"
    photos.rename(shots.folder / "away")
    assert (
        found(StudyFolder(shots.folder / "study.yaml").snapshot(), "date:1952 or date:1999") == "dg"
    )


def test_renames_keep_metadata_and_bursts_and_a_run_equals_a_fresh_one(shots, tmp_path):
    (shots.folder / "labels.csv").unlink()
    shots.configure(labels=None, labels_complete=False)
    photos = shots.folder / "photos"
    (photos / "2021/Paris/a.jpg").rename(photos / "z.jpg")
    for _ in ("before a run", "after it"):
        snapshot = shots.snapshot()
        library = snapshot.library
        b, z = map(library.finder.places.get, ("2021/Paris/b.jpg", "z.jpg"))
        assert found(snapshot, "date:2021-06") == "bz"
        assert np.flatnonzero(library.finder.stacks != np.arange(len(library))).tolist() == [z]
        assert (library.finder.stacks[z], library.keys[z]) == (b, library.keys[b])
        shots.catalogue_photos()
    ignored = shutil.ignore_patterns("results")
    fresh = Study(shutil.copytree(shots.folder, tmp_path / "fresh", ignore=ignored))
    fresh.catalogue_photos()
    ours, theirs = (hdf5.read_arrays(study.layout.catalogue) for study in (shots, fresh))
    for name in ours.keys() - {"added", "shards", "shard_names", "rows"}:
        np.testing.assert_array_equal(ours[name], theirs[name])


def test_a_file_is_read_once(shots, monkeypatch):
    read, reader = [], metadata.read_capture
    monkeypatch.setattr(metadata, "read_capture", lambda p: read.append(p.name) or reader(p))
    (shots.folder / "photos/f.xmp").write_bytes(xmp_of('exif:DateTimeOriginal="1952"'))
    for _ in range(2):
        build_catalogue(shots.layout)
        assert found(shots, "date:1952") == "f"
    assert read == ["f.xmp"]


def test_an_earlier_catalogue_asks_for_a_run(shots):
    layout = shots.layout
    catalogue = hdf5.read_arrays(layout.catalogue)
    hdf5.write_arrays(layout.catalogue, {n: v for n, v in catalogue.items() if n != "taken"})
    shutil.rmtree(layout.metadata().parent)
    layout.arrivals.unlink()
    assert found(shots, "dog and folder:2021") == "bc"
    with pytest.raises(ConflictError, match="search-or-label run"):
        found(shots, "date:2021")
    build_catalogue(layout)
    assert found(shots, "date:2021 and added:2001") == "abcd"


def test_added_since_the_last_export_follows_the_pictures(shots):
    assert len(found(shots, "added:last-export")) == len(SHOTS)
    main(["export", "--config", str(shots.folder / "study.yaml"), "--format", "xmp"])
    assert found(shots, "added:last-export") == ""
    time.sleep(0.02)
    shots.configure(labels=None, labels_complete=False)
    photos = shots.folder / "photos"
    write_shot(photos / "new.jpg", scene(7), "1999:01:01 01:01:01")
    (photos / "f.jpg").rename(photos / "renamed.jpg")
    assert found(shots, "added:last-export") == "n"
    shots.catalogue_photos()
    assert found(shots, "added:last-export") == "n"
