"""Kill the labelling server at twenty random moments while four simulated annotators work.

Usage: python -m benchmarks.labelling_kills
"""

import random
import shutil

from benchmarks.coco_study import WORK
from tests.workbench.studies import Study, answers_until_killed

KILLS = 20


def main():
    folder, rng = WORK / "labelling-kills", random.Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    study, acknowledged, lost = Study.draw(folder, photos=2000), {}, set()
    for _ in range(KILLS):
        acknowledged |= answers_until_killed(study, rng.randint(1, 60), rng.uniform(0, 0.05))
        lost |= acknowledged.items() - study.labels("sun").items()
    print(f"{KILLS} kills lost {len(lost)} of {len(acknowledged)} acknowledged answers.")


if __name__ == "__main__":
    main()
