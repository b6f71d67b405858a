"""Whether the warm server pays: the demo with jobs that fork from it, and with jobs that do not.

Usage: python -m benchmarks.warm_jobs
"""

import os
import shutil

import yaml

from benchmarks.coco_study import ROOT, WORK, run_study
from search_or_label.demo.study import draw_study
from search_or_label.workflow.launching.server import SWITCH


def main():
    folder, settings = WORK / "demo", yaml.safe_load((ROOT / "workflow_config.yaml").read_text())
    draw_study(folder / "demo")
    for name, switch in (("Forked", "1"), ("Each by itself", "0")):
        shutil.rmtree(folder / "results", ignore_errors=True)
        os.environ[SWITCH] = switch
        print(f"{name}: {run_study(folder, settings)}", flush=True)


if __name__ == "__main__":
    main()
