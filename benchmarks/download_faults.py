"""Compare the search model from web images in a folder with that from a host that misbehaves.

    STUDY_DATA=... python -m benchmarks.download_faults

The host serves coco/web, but a fifth of the images are lost to dead links, one in fifty is
throttled once, and each concept loses three more: to a web page, an endless body and a dripping
one. The run is killed when half the links are done, and started again. The study is given no
labels; its scores are compared with them afterwards.
"""

import argparse
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import time

import pandas as pd
import yaml
from sklearn.metrics import average_precision_score

from benchmarks.coco_study import ROOT, WORK, coco_settings, data_folder, run_study
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept
from search_or_label.web.journal import Journal
from search_or_label.web.outcomes import PASSING
from tests.web.stand_in import Answer, StandIn, busy, dripping, endless, html_page

FOLDER = WORK / "download-faults"


def serve_with_faults(host, web, seed):
    """Put every image of a web folder on the host, and return the table of their links."""
    chance, rows = random.Random(seed), []
    for folder in sorted(web.iterdir()):
        files = sorted(folder.glob("*.jpg"), key=lambda file: int(file.stem))
        routes = {f"/{folder.name}/{file.name}": Answer(file.read_bytes()) for file in files}
        faults = [html_page(), endless(), dripping(), *[html_page(404)] * round(len(files) / 5)]
        routes |= zip(chance.sample(list(routes), len(faults)), faults, strict=True)
        for path in chance.sample(list(routes), round(len(files) / 50)):
            host.script[path] = [busy(1)]
        host.routes |= routes
        rows += [(folder.name, host.url + path) for path in routes]
    return pd.DataFrame(rows, columns=["concept", "url"])


def search_map(study, labels, *more_targets):
    scores = {name: Layout().scores(Concept(name=name).key) for name in study["concepts"]}
    run_study(FOLDER, study, *scores.values(), *more_targets, "--nolock")
    precisions = []
    for name, path in scores.items():
        table = pd.read_parquet(FOLDER / path)
        present = table["image"].isin(labels.loc[labels["concept"] == name, "image"])
        precisions.append(average_precision_score(present, table["search"]))
    return statistics.mean(precisions)


def settled_links():
    journals = (FOLDER / Layout().downloads).glob("*/attempts.jsonl")
    attempts = (attempt for journal in journals for attempt in Journal(journal).read())
    return {attempt["url"] for attempt in attempts if attempt["outcome"] not in PASSING}


def kill_halfway(study, links):
    (FOLDER / "study.yaml").write_text(yaml.safe_dump(study))
    command = [sys.executable, "-m", "snakemake", "downloads", "--snakefile", ROOT / "Snakefile"]
    command += ["--cores", "2", "--configfile", "study.yaml", "--nolock", "--quiet", "all"]
    run = subprocess.Popen(command, cwd=FOLDER, start_new_session=True)
    while len(settled_links()) < links / 2:
        if run.poll() is not None:
            sys.exit("the workflow ended before it could be killed")
        time.sleep(0.5)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="chooses the links that go wrong")
    parser.add_argument("--learner", choices=["paper", "tuned"], default="paper")
    arguments = parser.parse_args()
    coco = data_folder("coco")
    labels = pd.read_csv(coco / "labels.csv")
    study = coco_settings(tags=None, labels=None, labels_complete=None, learner=arguments.learner)
    study["concepts"] = sorted(labels["concept"].unique())
    shutil.rmtree(FOLDER / Layout().downloads, ignore_errors=True)

    from_folder = search_map(study, labels)
    with StandIn() as host:
        links = serve_with_faults(host, coco / "web", arguments.seed)
        links.to_csv(FOLDER / "urls.csv", index=False)
        manners = {"requests_per_second": 1000, "timeout_seconds": 5}
        study["web"] = {"file": "urls.csv", "allow_private": True, **manners}
        kill_halfway(study, len(links))
        done, before = settled_links(), [host.url + path for path in host.paths()]
        from_host = search_map(study, labels, Layout().download_outcomes)
    after = {host.url + path for path in host.paths()[len(before) :]}

    outcomes = pd.read_csv(FOLDER / Layout().download_outcomes)
    print(outcomes.groupby("outcome")["links"].sum().to_string())
    print(
        f"killed with {len(done)} of {len(links)} links done, of which the rerun fetched", end=" "
    )
    print(f"{len(done & after)}; it asked again for {len(after & set(before) - done)} others")
    print(f"search MAP: {from_folder:.4f} from the folder, {from_host:.4f} from the host")


if __name__ == "__main__":
    main()
