"""Have a release store the synthetic study that test_stored_07118bf.py opens.

Usage, in a checkout of the release to pin:
    python -m tests.released.store_study ARCHIVE.tar.xz

This wrote 07118bf.tar.xz. The version that wrote f22da99.tar.xz is in the history.
"""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from PIL import Image

from search_or_label import Study
from search_or_label.demo.study import draw_study
from tests.workbench.studies import served

CONCEPTS = ["balloon", "sun", "tower"]
SETTINGS = {
    "photos": "photos",
    "concepts": CONCEPTS,
    "tags": "tags.csv",
    "spaces": ["color"],
    "labelling": {"page_size": 12},
    "shard_size": 150,
}
PROMISE = ("--precision", "0.8", "--confidence", "0.9")
OWN_SIDECAR = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmp:Rating="4">
   <dc:subject><rdf:Bag><rdf:li>Rome</rdf:li></rdf:Bag></dc:subject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""
# Archives keep whole seconds exactly, and a file's time is part of its identity.
LONG_AGO = (1_700_000_000, 1_700_000_000)


def command(folder, *words):
    subprocess.run([sys.executable, "-m", "search_or_label", *words], cwd=folder, check=True)


def write_inputs(folder):
    """Return the true labels."""
    draw_study(folder, photos=240, web_images=0)
    (folder / "expected").mkdir()
    truth = pd.read_csv(folder / "labels.csv").query("concept in @CONCEPTS")
    (folder / "labels.csv").unlink()
    truth.to_csv(folder / "expected/truth.csv", index=False)
    truth = set(truth.itertuples(index=False, name=None))

    photos = sorted((folder / "photos").iterdir())
    for path in photos:
        # Small photos keep the archive small.
        with Image.open(path) as photo:
            photo.reduce(3).save(path, quality=70)
    # Colours alone rank too badly for an audit to prove anything, so the detector is a good one.
    rng, pairs = np.random.default_rng(0), [(p.name, name) for p in photos for name in CONCEPTS]
    odds = np.exp([rng.normal(3 if pair in truth else -3, 1.2) for pair in pairs])
    detector = pd.DataFrame(pairs, columns=["image", "concept"])
    detector["probability"] = (odds / (1 + odds)).round(3)
    detector.to_csv(folder / "detector.csv", index=False)

    (folder / "study.yaml").write_text(yaml.safe_dump(SETTINGS))
    for path in folder.rglob("*"):
        os.utime(path, LONG_AGO)
    return truth


def label(folder, truth):
    """Return a photo that has a tag for certain."""
    with served(folder, truth, "--goal", "complete", "--method", "tag") as (_, client):
        client.work("first simulated annotator", most=30)
    with served(folder, truth, "--goal", "complete", "--method", "browse") as (_, client):
        name = "second simulated annotator"
        page = client.task(name)
        missed, *found = client.true_answer(page)
        mistaken, unsure, *_ = (image for image in page["images"] if image not in (missed, *found))
        client.answer(page, [mistaken, *found], unsure=[unsure])
        client.work(name, most=1)
        # Two corrections that contradict an answer, so that it shows which of them stands.
        correction = {"concept": page["concept"], "present": [missed], "absent": [mistaken]}
        client.write("labels", annotator="simulated reviewer", **correction)
        client.work("simulated program", most=1, kind="machine")
    corrections = {"image": [missed, mistaken], "concept": page["concept"], "present": [1, 0]}
    pd.DataFrame(corrections).to_csv(folder / "expected/corrections.csv", index=False)
    command(folder, "import", "detector.csv", "--machine", "--annotator", "simulated detector")
    return missed


def audit(folder, truth):
    with served(folder, truth, "--goal", "audit", *PROMISE) as (_, client):
        client.work("simulated auditor")
        assert client.task("simulated auditor")["reason"] == "proved"


def leave_a_draft(folder, truth):
    with served(folder, truth, "--goal", "complete", "--method", "browse") as (_, client):
        task = client.task("interrupted simulated annotator")
        marks = {"present": task["images"][:2], "unsure": task["images"][2:3], "seconds": 4.5}
        client.write(f"task/{task['id']}/draft", **marks)
    left = {name: task[name] for name in ("id", "concept", "images")} | {"draft": marks}
    (folder / "expected/draft.yaml").write_text(yaml.safe_dump(left))


def export(folder, tagged):
    own = folder / f"photos/{tagged}.xmp"
    own.write_text(OWN_SIDECAR)
    shutil.copy(own, folder / "expected")
    command(folder, "export", "--format", "xmp", "--merge")
    command(folder, "export", "--format", "model", "--out", "model.zip")
    command(folder, "tag", "photos", "--model", "model.zip", "--out", "expected/tagged.csv")
    command(folder, "export", "--format", "labels", "--out", "expected/labels.csv")
    command(folder, "export", *PROMISE, "--out", "expected/promised.csv")
    # The last of the tables, so this is what `--changed` compares with.
    command(folder, "export", "--out", "expected/tags.csv")
    Study(folder / "study.yaml").scores().to_csv(folder / "expected/scores.csv")
    shutil.copy(folder / "results/annotators.csv", folder / "expected")


def store(folder, archive):
    truth = write_inputs(folder)
    command(folder, "run")
    tagged = label(folder, truth)
    command(folder, "run")
    # Nothing is labelled after the audit, as that would void it at the next run.
    audit(folder, truth)
    leave_a_draft(folder, truth)
    export(folder, tagged)

    # These name paths of the machine, or are large, and every run writes them again.
    left_out = ("./results/logs", "./results/report", "./results/plan/package", "./.snakemake/log")

    def anonymous(member):
        if not member.name.startswith(left_out):
            return member.replace(uid=0, gid=0, uname="", gname="", deep=False)
        return None

    with tarfile.open(archive, "w:xz") as file:
        file.add(folder, ".", filter=anonymous)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        store(Path(scratch).resolve(), sys.argv[1])
