"""What the benchmarks share: the real data, a folder to work in, and timed runs of the workflow.

A benchmark's studies stay in `BENCHMARK_DIR` (by default .benchmarks/), so that their features,
which can take an hour to embed, serve the next benchmark too.
"""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from search_or_label.settings.inputs import SIGLIP_2

ROOT = Path(__file__).parents[1]
WORK = Path(os.environ.get("BENCHMARK_DIR", ROOT / ".benchmarks")).resolve()
SEEDS = (0, 1, 2)
SIGLIP = [{"name": "siglip", "model": SIGLIP_2}]
"""The `spaces` that `init` chooses."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """Of the largest single process."""

    def __add__(self, later):
        return Cost(
            self.seconds + later.seconds,
            self.cpu_seconds + later.cpu_seconds,
            max(self.peak_megabytes, later.peak_megabytes),
        )

    def __str__(self):
        return (
            f"{self.seconds:.0f} s ({self.cpu_seconds:.0f} s of processor time), "
            f"largest process {self.peak_megabytes:.0f} MB"
        )


def data_folder(name):
    """Return a data set's folder, or end the benchmark with the reason why it is skipped."""
    if "STUDY_DATA" not in os.environ:
        print("Skipped: set STUDY_DATA to the folder that holds the data sets.")
        sys.exit(0)
    return Path(os.environ["STUDY_DATA"]).resolve() / name


def coco_settings(**changes):
    """The coco study with all of its sources. A setting that is changed to None is left out."""
    coco = data_folder("coco")
    settings = {
        "photos": str(coco / "photos"),
        "web": {"source": "folder", "folder": str(coco / "web")},
        "tags": str(coco / "tags.csv"),
        "labels": str(coco / "labels.csv"),
        "labels_complete": True,
    } | changes
    return {name: value for name, value in settings.items() if value is not None}


def link_coco(folder, photos=None, web_images=None):
    """Link the first photos, and each concept's first web images, into `photos/` and `web/`."""
    coco = data_folder("coco")
    for name in ("photos", "web"):
        shutil.rmtree(folder / name, ignore_errors=True)
    limits = dict.fromkeys((coco / "web").iterdir(), web_images) | {coco / "photos": photos}
    for source, limit in limits.items():
        (target := folder / source.relative_to(coco)).mkdir(parents=True)
        for file in sorted(source.iterdir())[:limit]:
            (target / file.name).symlink_to(file)


def coco_truth():
    """Return whether each photo (a row) shows each concept (a column)."""
    labels = pd.read_csv(data_folder("coco") / "labels.csv")
    images = sorted(path.name for path in (data_folder("coco") / "photos").iterdir())
    return pd.crosstab(labels["image"], labels["concept"]).reindex(images, fill_value=0) > 0


def run_study(folder, settings, *arguments, cores=2):
    """Run Snakemake on a study in `folder`, with further arguments such as targets."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
    command += ["--cores", str(cores), "--configfile", "study.yaml"]
    return timed(command, folder)


def timed(command, folder, environment=None):
    """Run a command to its end. Its output is kept in the folder's run.log."""
    start = time.perf_counter()
    with (folder / "run.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The run failed; see {folder / 'run.log'}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )
