"""Real crowds' answers through `import`, `run` and `export`, with `answers: weigh`.

Usage: python -m benchmarks.crowds [--cleanlab PYTHON]

cleanlab is no dependency. Name the Python of an environment that has it, to run it beside ours.
"""

import argparse
import io
import subprocess

import numpy as np
import pandas as pd
import yaml

from benchmarks.annotator import forget_labels
from benchmarks.coco_study import ROOT, WORK, data_folder
from benchmarks.export_f1 import step
from search_or_label import Study
from search_or_label.ranking import average_precision
from tests.workbench.studies import served

TASKS = 500


def exported(folder, settings, answers):
    folder.mkdir(parents=True, exist_ok=True)
    forget_labels(folder)
    (folder / "study.yaml").write_text(yaml.safe_dump(settings | {"answers": "weigh"}))
    answers.to_csv(folder / "answers.csv", index=False)
    step(folder, "import", "answers.csv")
    step(folder, "run")
    step(folder, "export")
    return pd.read_csv(folder / "exports/tags.csv", dtype={"image": "str"})


def through_the_server(folder, settings, answers):
    """Give some photos' single answers to their tasks, and then import the same ones instead."""
    forget_labels(folder)
    (folder / "study.yaml").write_text(yaml.safe_dump(settings | {"answers": "weigh"}))
    said = set(zip(answers["image"], answers["concept"], strict=True))
    with served(folder, said, "--goal", "complete", "--method", "tag") as (_, client):
        asked = [task["images"][0] for task in client.work(most=TASKS)]
    step(folder, "export")
    return {
        "by the server": pd.read_csv(folder / "exports/tags.csv", dtype={"image": "str"}),
        "imported": exported(folder, settings, answers[answers["image"].isin(asked)]),
    }


def bluebirds():
    """The photos are not to be had, so they get a feature that says nothing."""
    data, folder = data_folder("bluebirds"), WORK / "bluebirds"
    answers, labels = (
        pd.read_csv(data / f"{name}.csv", dtype={"image": "str"}) for name in ("answers", "labels")
    )
    folder.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(0).random((len(labels), 2))
    labels[["image"]].assign(features=list(noise)).to_parquet(folder / "noise.parquet")
    settings = {"concepts": ["bluebird"], "spaces": [{"name": "noise", "file": "noise.parquet"}]}
    tagged = labels["image"].isin(exported(folder, settings, answers)["image"])
    majority = answers.groupby("image")["present"].mean()[labels["image"]].to_numpy() > 0.5
    ours, simple = ((said == labels["present"]).mean() for said in (tagged, majority))
    print(f"bluebirds: {ours:.1%} right; the majority {simple:.1%}", flush=True)


def cifar10n(cleanlab):
    data, folder = data_folder("cifar10n"), WORK / "cifar10n"
    truth = pd.read_csv(data / "labels.csv").set_index("image")["concept"]
    crowds, classes = pd.read_csv(data / "answers.csv"), sorted(set(truth))
    settings = {"photos": str(data / "photos"), "concepts": classes, "one_of": [classes]}
    settings["spaces"] = [{"name": "dinov2", "size": 168}]
    for name, answers in (("crowd-1", crowds.query("annotator == 'crowd-1'")), ("all", crowds)):
        tags = exported(folder, settings, answers).set_index("image")["concept"]
        suspects = pd.read_csv(folder / "results/suspects.csv").query("present == 1")
        first = answers.drop_duplicates("image").set_index("image")["concept"]
        doubt = suspects.groupby("image")["chance_wrong"].max()
        results = {"ours": pd.DataFrame({"concept": tags, "doubt": doubt})}
        if cleanlab:
            Study(folder / "study.yaml").embeddings("dinov2").to_csv(folder / "features.csv")
            script = ROOT / "benchmarks/crowdlab.py"
            output = subprocess.check_output([cleanlab, "-P", script], cwd=folder)
            results["cleanlab"] = pd.read_csv(io.BytesIO(output), index_col="image")
        wrong = (first[truth.index] != truth).to_numpy()
        for method, result in results.items():
            found = result.reindex(truth.index)
            line = f"cifar10n, {name}, {method}: {(found['concept'] == truth).mean():.1%} right"
            if name == "crowd-1":
                ap = average_precision(wrong, found["doubt"].to_numpy())
                line += f"; AP of the suspects {ap:.3f}"
            print(line, flush=True)
        quality = pd.read_csv(folder / "results/quality.csv")
        stated = np.average(quality["precision"], weights=quality["tagged"])
        print(f"cifar10n, {name}: stated {stated:.1%}", flush=True)
    first_answers = crowds.query("annotator == 'crowd-1'")
    for way, tags in through_the_server(folder, settings, first_answers).items():
        right = tags.set_index("image")["concept"].reindex(truth.index) == truth
        print(f"cifar10n, {TASKS} answers of crowd-1, {way}: {right.mean():.1%} right")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cleanlab", metavar="PYTHON")
    options = parser.parse_args()
    bluebirds()
    cifar10n(options.cleanlab)


if __name__ == "__main__":
    main()
