"""From files to verdict at the scale of Kennedy et al., against the baseline script.

Usage: python -m benchmarks.paper_scale [--photos 38000] [--web-images 650]
"""

import argparse
import os
import shutil
import sys

import pandas as pd

from benchmarks import mosaics
from benchmarks.coco_study import ROOT, run_study, timed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=38_000)
    parser.add_argument("--web-images", type=int, default=650)
    size = parser.parse_args()
    folder = mosaics.study(size.photos, size.web_images)
    shutil.rmtree(folder / "results", ignore_errors=True)

    ours = run_study(folder, mosaics.SETTINGS | {"learner": "paper"}, "results/recommendations.csv")
    print(f"Workflow: {ours}", flush=True)
    os.environ.update(PYTHONPATH=str(ROOT), OMP_NUM_THREADS="1")
    plain = timed([sys.executable, "-m", "benchmarks.baseline", "."], folder)
    print(f"Baseline: {plain}")
    print(
        f"{plain.seconds / ours.seconds:.1f} times the baseline's speed; "
        f"{plain.cpu_seconds / ours.cpu_seconds:.1f} times by processor time"
    )
    precisions = {
        "workflow": pd.read_csv(folder / "results/evaluation.csv").groupby("model")["ap"].mean(),
        "baseline": pd.read_csv(folder / "baseline.csv", index_col=0).mean(),
    }
    print(pd.DataFrame(precisions).dropna().round(3).rename_axis("MAP"))


if __name__ == "__main__":
    main()
