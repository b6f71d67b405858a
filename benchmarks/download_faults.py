"""Compare the search model from web images in a folder with that from a host that misbehaves.

    STUDY_DATA=... python -m benchmarks.download_faults WORK_FOLDER

The host serves coco/web, but a fifth of the links are dead, one in fifty is throttled once, and
each concept loses three more images: to a web page, an endless body and a dripping one. The run
is killed when half the links are done, and started again.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

from search_or_label.study import download_layout, layout
from search_or_label.web.journal import Journal
from tests.web.stand_in import Answer, StandIn, busy, dripping, endless, html_page

SNAKEFILE = Path(__file__).resolve().parents[1] / "Snakefile"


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


def start(settings, *targets):
    Path("study.yaml").write_text(yaml.safe_dump(settings))
    options = ["-s", SNAKEFILE, "--configfile", "study.yaml", "--cores", "2", "--nolock"]
    command = [sys.executable, "-m", "snakemake", *targets, *options, "--quiet", "all"]
    return subprocess.Popen(command, start_new_session=True)


def search_map(settings, *more_targets):
    if start(settings, layout.EVALUATION, *more_targets).wait():
        sys.exit("the workflow failed")
    return pd.read_csv(layout.EVALUATION).query("model == 'search'")["ap"].mean()


def settled_links():
    journals = layout.DOWNLOADS.glob("*/attempts.jsonl")
    attempts = (attempt for journal in journals for attempt in Journal(journal).read())
    return {each["url"] for each in attempts if each["outcome"] not in {"host busy", "too slow"}}


def kill_halfway(settings, links):
    run = start(settings, "downloads")
    while len(settled_links()) < links / 2:
        if run.poll() is not None:
            sys.exit("the workflow ended before it could be killed")
        time.sleep(0.2)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the study is run")
    parser.add_argument("--seed", type=int, default=0, help="chooses the links that go wrong")
    arguments = parser.parse_args()
    if "STUDY_DATA" not in os.environ:
        sys.exit("Skipped: set STUDY_DATA to the folder that holds coco/.")
    coco = Path(os.environ["STUDY_DATA"], "coco").resolve()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    if layout.DOWNLOADS.exists():
        sys.exit(f"{arguments.folder} holds earlier downloads; name another folder.")
    study = {"photos": str(coco / "photos"), "labels": str(coco / "labels.csv")}
    study |= {"labels_complete": True, "learner": "paper"}

    from_folder = search_map(study | {"web": {"folder": str(coco / "web")}})
    with StandIn() as host:
        links = serve_with_faults(host, coco / "web", arguments.seed)
        links.to_csv("urls.csv", index=False)
        manners = {"requests_per_second": 1000, "timeout_seconds": 5}
        study["web"] = {"file": "urls.csv", "allow_private": True, **manners}
        kill_halfway(study, len(links))
        done, requests_before = settled_links(), len(host.requests)
        from_host = search_map(study, download_layout.OUTCOMES)
    again = Counter(host.url + path in done for path in host.paths()[requests_before:])

    print(pd.read_csv(download_layout.OUTCOMES).groupby("outcome")["links"].sum().to_string())
    print(f"killed with {len(done)} of {len(links)} links done; {again[True]} were fetched again")
    print(f"search MAP: {from_folder:.4f} from the folder, {from_host:.4f} from the host")


if __name__ == "__main__":
    main()
