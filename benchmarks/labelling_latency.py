"""How long four simulated annotators wait for their next task, on a large synthetic study.

Usage: python -m benchmarks.labelling_latency [--photos 100000] [--concepts 100] [--goal model]

Each answers a task every two seconds, several times as fast as a person does. The study is that
of `engine first-task`, which times the server's start.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.checkouts import CURRENT
from benchmarks.engine import synthetic_study
from tests.workbench.studies import served

SECONDS_A_TASK = 2


def waits(client, annotator, tasks):
    """Return the seconds from submitting each answer to having the next task."""
    found, task = [], client.task(annotator)
    for _ in range(tasks):
        present = client.true_answer(task) if task["mode"] == "browse" else []
        time.sleep(SECONDS_A_TASK)
        start = time.perf_counter()
        client.answer(task, present)
        task = client.task(annotator)
        found.append(time.perf_counter() - start)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--concepts", type=int, default=100)
    parser.add_argument("--goal", nargs="+", default=["model", "complete"])
    parser.add_argument("--tasks", type=int, default=50, help="for each annotator")
    options = parser.parse_args()
    folder, truth = synthetic_study(CURRENT, options.photos, options.concepts)
    for goal in options.goal:
        start = time.perf_counter()
        with served(folder, truth, "--goal", goal) as (_, client), ThreadPoolExecutor() as pool:
            client.task("a")
            ready = time.perf_counter() - start
            timed = [pool.submit(waits, client, name, options.tasks) for name in "abcd"]
            middle, high, most = 1000 * np.quantile([t.result() for t in timed], [0.5, 0.95, 1])
        print(
            f"--goal {goal}: first task after {ready:.1f} s; then median {middle:.0f} ms, "
            f"95th percentile {high:.0f} ms, longest {most:.0f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()
