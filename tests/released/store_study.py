"""Have a release store the synthetic study that test_stored.py opens.

Usage, in a checkout of the release to pin:
    python -m tests.released.store_study ARCHIVE.tar.xz
"""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
import yaml

from search_or_label import Study
from search_or_label.demo.study import draw_study
from tests.web.stand_in import Answer, StandIn
from tests.workbench.studies import served

EMBEDDING = {"name": "tiny", "model": "model", "precision": "float32"}
# Archives keep whole seconds exactly, and a file's time is part of its identity.
LONG_AGO = (1_700_000_000, 1_700_000_000)


def command(folder, *words):
    subprocess.run([sys.executable, "-m", "search_or_label", *words], cwd=folder, check=True)


def write_inputs(folder, host):
    draw_study(folder, photos=90, web_images=8)
    links = ["concept,url", f"sun,{host.url}/gone.jpg"]
    for name in ("sun", "tower", "_background"):
        for file in sorted((folder / "web" / name).iterdir()):
            host.routes[f"/{name}/{file.name}"] = Answer(file.read_bytes())
            links.append(f"{name},{host.url}/{name}/{file.name}")
    (folder / "links.csv").write_text("\n".join(links))
    torch.manual_seed(0)
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 28}
    transformers.Dinov2Model(transformers.Dinov2Config(**shape)).save_pretrained(folder / "model")
    scaling = {"size": 28, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "model/preprocessor_config.json").write_text(json.dumps(scaling))
    for path in folder.rglob("*"):
        os.utime(path, LONG_AGO)


def label(folder):
    rows = (folder / "labels.csv").read_text().splitlines()
    truth = {tuple(row.split(",")) for row in rows}
    with served(folder, truth, "--goal", "complete", "--method", "browse") as (_, client):
        first, *_ = client.work("first simulated annotator", most=3)
        client.post(f"/api/task/{first['id']}/undo").raise_for_status()
        client.answer(first, present=[], unsure=first["images"][:2])
    with served(folder, truth, "--goal", "complete", "--method", "tag") as (_, client):
        client.work("second simulated annotator", most=10)
    flags = (f"{n:04} {1 if (f'{n:04}.jpg', 'tower') in truth else -1}" for n in range(60))
    (folder / "tower_val.txt").write_text("\n".join(flags))
    command(folder, "import", "tower_val.txt")


def store(folder, archive):
    with StandIn() as host:
        write_inputs(folder, host)
        settings = {
            "photos": "photos",
            "concepts": ["sun", "tower"],
            "web": {"file": "links.csv", "allow_private": True},
            "tags": "tags.csv",
            "shard_size": 50,
        }
        # The embedding's shards stay when it leaves the study, which then needs no PyTorch.
        for spaces in (["color", EMBEDDING], ["color"]):
            (folder / "study.yaml").write_text(yaml.safe_dump(settings | {"spaces": spaces}))
            command(folder, "run")
    label(folder)
    command(folder, "run")
    command(folder, "export", "--out", "expected/tags.csv")
    command(folder, "export", "--format", "labels", "--out", "expected/labels.csv")
    Study(folder / "study.yaml").scores().to_csv(folder / "expected/scores.csv")

    weights = folder / "results/weights/tiny.json"
    written = weights.stat().st_mtime_ns
    weights.write_text(weights.read_text().replace(f"{folder}/", ""))
    os.utime(weights, ns=(written, written))
    left_out = ("./web", "./results/logs", "./results/report", "./.snakemake/log")

    def anonymous(member):
        if not member.name.startswith(left_out):
            return member.replace(uid=0, gid=0, uname="", gname="", deep=False)
        return None

    with tarfile.open(archive, "w:xz") as file:
        file.add(folder, ".", filter=anonymous)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        store(Path(scratch).resolve(), sys.argv[1])
