"""Time the downloader against img2dataset on one URL list, served from loopback.

    STUDY_DATA=... python -m benchmarks.download_speed --img2dataset OTHER_VENV/bin/img2dataset

Both get the same number of processes and threads, hash what they receive, shrink a larger image
to the same size and quality, and store a smaller one as it came. The times include starting up.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from PIL import Image

from search_or_label.study.config.web import Web
from search_or_label.web.downloader import THREADS
from search_or_label.web.gather import gather
from search_or_label.web.pictures import LONGER_SIDE
from search_or_label.web.sources.base import Hit, Wanted
from tests.web.stand_in import Answer, StandIn, encoded

LINKS_A_JOB = 1000
# Keeps img2dataset's dependencies from calling their makers.
OFFLINE = {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled"}


def download_concept(urls, folder):
    web = Web(file="-", allow_private=True, requests_per_second=1e9, connections_per_host=64)
    gather(Wanted([], len(urls), [Hit(url) for url in urls]), web, folder)


def ours(urls, folder, cores):
    """One fresh process for each concept, as under Snakemake."""
    with ProcessPoolExecutor(cores, get_context("spawn"), max_tasks_per_child=1) as pool:
        starts = range(0, len(urls), LINKS_A_JOB)
        lists = [urls[start : start + LINKS_A_JOB] for start in starts]
        list(pool.map(download_concept, lists, [folder / str(start) for start in starts]))


def theirs(program, urls, folder, cores):
    (folder / "urls.txt").write_text("\n".join(urls))
    options = {
        "url_list": folder / "urls.txt",
        "output_folder": folder / "images",
        "processes_count": cores,
        "thread_count": THREADS,
        "number_sample_per_shard": LINKS_A_JOB,
        "image_size": LONGER_SIDE,
        "resize_mode": "keep_ratio_largest",
        "resize_only_if_bigger": True,
        "skip_reencode": True,
        "encode_quality": 90,
    }
    command = [program, *(f"--{name}={value}" for name, value in options.items())]
    subprocess.run(command, env=os.environ | OFFLINE, check=True, capture_output=True)


def measure(download, urls, cores):
    """Return the wall time and the CPU time of one download, having checked that it was whole."""
    with tempfile.TemporaryDirectory() as folder:
        started, spent = time.perf_counter(), children_cpu_time()
        download(urls, Path(folder), cores)
        took = time.perf_counter() - started, children_cpu_time() - spent
        stored = sum(1 for _ in Path(folder).rglob("*.jpg"))
    if stored != len(urls):
        sys.exit(f"only {stored} of {len(urls)} images were stored")
    return took


def children_cpu_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def enlarged(path, side):
    with Image.open(path) as image:
        size = [round(length * side / max(image.size)) for length in image.size]
        return encoded(image.convert("RGB").resize(size), "JPEG", quality=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--img2dataset", required=True, help="the path of that program")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--links", type=int, default=4000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if "STUDY_DATA" not in os.environ:
        sys.exit("Skipped: set STUDY_DATA to the folder that holds full-size/.")
    paths = sorted(Path(os.environ["STUDY_DATA"], "full-size").glob("*.jpg"))
    workloads = {
        "450 to 640 px": [path.read_bytes() for path in paths],
        "1,024 px": [enlarged(path, 1024) for path in paths],
    }
    tools = {
        "search-or-label": ours,
        "img2dataset": lambda *given: theirs(arguments.img2dataset, *given),
    }
    for name, photos in workloads.items():
        with StandIn() as host:
            # A JPEG may have anything after its end, which makes each link's bytes its own.
            host.otherwise = lambda request, photos=photos: Answer(
                photos[int(request.path[1:]) % len(photos)] + request.path.encode()
            )
            urls = [f"{host.url}/{number}" for number in range(arguments.links)]
            times = {tool: [] for tool in tools}
            for _ in range(arguments.repeats):
                for tool, download in tools.items():
                    times[tool].append(measure(download, urls, arguments.cores))
        for tool, runs in times.items():
            wall, cpu = map(statistics.median, zip(*runs, strict=True))
            rate = len(urls) / wall
            print(f"{name:14} {tool:16} {wall:5.1f} s {rate:4.0f} images/s {cpu:5.1f} s of CPU")


if __name__ == "__main__":
    main()
