"""A loaded `Tagger` on coco's photos, against the bare extraction of their features.

Usage: python -m benchmarks.tagger_speed [--features classic dinov2] [--learner tuned]
"""

import argparse
import time
from statistics import median

from benchmarks import coco_arrays
from benchmarks.coco_study import WORK, coco_settings, data_folder, link_coco, run_study
from search_or_label import Tagger
from search_or_label.commands.main import main as command
from search_or_label.features.describing import Describer, frame_copies
from search_or_label.models.model_file import SavedModel

TURNS = 5


def seconds(work):
    """Wall and processor time, as the tagger decodes on several threads."""
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def compare(tagger, describer, paths):
    turns = [
        (
            seconds(lambda: describer.describe([frame_copies(path)[0] for path in paths])),
            seconds(lambda: tagger.tags(paths)),
        )
        for _ in range(TURNS)
    ]
    bare = median(bare[0] for bare, _ in turns) / len(paths)
    wall, processor = (median(ours[i] / bare[i] for bare, ours in turns) for i in (0, 1))
    return f"bare {1000 * bare:.1f} ms a photo; {wall:.2f} times that, {processor:.2f} in CPU time"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    parser.add_argument("--learner", default="tuned")
    options = parser.parse_args()
    paths = sorted((data_folder("coco") / "photos").iterdir())
    for features in options.features:
        folder, spaces = WORK / f"coco-{features}", coco_arrays.SPACES[features]
        link_coco(folder, options.photos, options.web_images)
        settings = coco_settings(photos="photos", web={"folder": "web"}, spaces=spaces)
        run_study(folder, settings | {"learner": options.learner}, "results/evaluation.csv")
        file = folder / "model.zip"
        command(["export", "--out", str(file), "--config", str(folder / "study.yaml")])
        start = time.perf_counter()
        tagger = Tagger.load(file)
        loading = time.perf_counter() - start
        print(f"\n{features}: {file.stat().st_size / 1e6:.1f} MB, loaded in {loading:.1f} s")
        describer = Describer(SavedModel.load(file).spaces)
        for count in (1, 500 if features == "classic" else 40):
            print(f"{count} a call: {compare(tagger, describer, paths[:count])}", flush=True)


if __name__ == "__main__":
    main()
