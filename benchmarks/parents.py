"""The hours that `parent` saves in labelling coco completely.

Usage: python -m benchmarks.parents [--features dinov2]

A parent is taken to be there exactly if one of its children is.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks import coco_arrays
from benchmarks.coco_study import coco_truth
from search_or_label.papers.yan.job import Job, join_features
from search_or_label.papers.yan.methods import run_method
from search_or_label.settings.relations import Relations

KINDS = {
    "animal": {
        "bear",
        "bird",
        "cat",
        "cow",
        "dog",
        "elephant",
        "giraffe",
        "horse",
        "sheep",
        "zebra",
    },
    "vehicle": {"airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train", "truck"},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    for features in options.features:
        images, concepts = coco_arrays.read_coco(features, options)
        table, parents = coco_truth().loc[images], []
        for parent, kinds in KINDS.items():
            children = np.flatnonzero(table.columns.isin(kinds))
            parents += [(child, table.shape[1]) for child in children]
            table[parent] = table.iloc[:, children].any(axis=1)
        views = concepts[0].views
        flat = Job(
            join_features([view.photos[np.arange(len(images))] for view in views]), table.shape[1]
        )
        print(f"{features}: {table.shape[1]} concepts, of which {len(parents)} have a parent")
        for name, job in (("without", flat), ("with", replace(flat, relations=Relations(parents)))):
            hours = run_method("hybrid", job, table.to_numpy()).hours(job.timings)
            print(f"hybrid {name} parents: {hours:.1f} h", flush=True)


if __name__ == "__main__":
    main()
