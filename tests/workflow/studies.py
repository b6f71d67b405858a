"""A tiny synthetic study, and running Snakemake on it."""

import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from search_or_label.demo.study import draw_study

ROOT = Path(__file__).parents[2]
SETTINGS = {
    "photos": "photos",
    "concepts": ["sun", "tower"],
    "web": {"source": "folder", "folder": "web"},
    "tags": "tags.csv",
    "labels": "labels.csv",
    "labels_complete": True,
    "spaces": ["color", "edge"],
    "shard_size": 80,
}


@dataclass
class Study:
    folder: Path

    @classmethod
    def draw(cls, folder, **changes):
        draw_study(folder, photos=160, web_images=15)
        (folder / "study.yaml").write_text(yaml.safe_dump(SETTINGS | changes))
        return cls(folder)

    def __truediv__(self, path):
        return self.folder / path

    def copy(self, folder):
        """Keep the times of the files, by which Snakemake tells what is up to date."""
        subprocess.run(["cp", "-pR", self.folder, folder], check=True)
        return Study(folder)

    def configure(self, **changes):
        path = self / "study.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))

    def append(self, table, *rows):
        with (self / table).open("a") as file:
            file.writelines(f"{row}\n" for row in rows)

    def command(self, *arguments):
        command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
        return [*command, "--cores", "2", "--configfile", "study.yaml"]

    def attempt(self, *arguments, **options):
        return subprocess.run(
            self.command(*arguments),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            **options,
        )

    def run(self, *arguments, **options):
        """Return the jobs that ran, named as their logs are: `train_models/sun/color`."""
        result = self.attempt(*arguments, **options)
        assert result.returncode == 0, result.stdout[-5000:]
        return set(re.findall(r"log: results/logs/(\S+)\.log", result.stdout))

    def computed(self, jobs):
        """Of the jobs that have just run, those that decoded or described photos afresh."""
        return {
            job
            for job in jobs
            if job.startswith(("prepare", "extract_features", "embed_photos"))
            and "Copied from the shards" not in (self / f"results/logs/{job}.log").read_text()
        }

    def table(self, name, **options):
        return pd.read_csv(self / "results" / name, **options)

    def scores(self):
        paths = sorted((self / "results/scores").iterdir())
        return pd.concat(map(pd.read_parquet, paths), ignore_index=True)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_same_results(study, other):
    def assert_close(first, second):
        pd.testing.assert_frame_equal(first, second, rtol=0, atol=1e-3)

    assert_close(study.scores(), other.scores())
    for table in ("evaluation.csv", "recommendations.csv", "predictors.csv", "skipped.csv"):
        assert_close(study.table(table), other.table(table))
