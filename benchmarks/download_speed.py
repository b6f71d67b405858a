"""Time the workflow's downloads against img2dataset on one URL list, served from loopback.

    STUDY_DATA=... python -m benchmarks.download_speed --img2dataset OTHER_VENV/bin/img2dataset

Both get the same number of processes and threads, hash what they receive, shrink a larger image
to the same size and quality, and store a smaller one as it came. Both are timed as whole commands,
so Snakemake's start and planning count too.
"""

import argparse
import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from PIL import Image

from benchmarks.coco_study import data_folder, run_study, timed
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.web.downloader import THREADS
from search_or_label.web.pictures import LONGER_SIDE
from tests.web.stand_in import Answer, StandIn, encoded

LINKS_A_JOB = 1000
NO_LIMITS = {"allow_private": True, "requests_per_second": 1e9, "connections_per_host": 64}
# Keeps img2dataset's dependencies from calling their makers.
OFFLINE = {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled"}


def ours(urls, folder, cores):
    jobs = (place // LINKS_A_JOB for place in range(len(urls)))
    links = pd.DataFrame(
        {"concept": [f"c{job}" if job else BACKGROUND for job in jobs], "url": urls}
    )
    links.to_csv(folder / "urls.csv", index=False)
    study = {
        "photos": str(data_folder("full-size")),
        "concepts": sorted(set(links["concept"]) - {BACKGROUND}),
        "web": {"file": "urls.csv", **NO_LIMITS},
    }
    return run_study(folder, study, "downloads", cores=cores)


def theirs(program, urls, folder, cores):
    (folder / "urls.txt").write_text("\n".join(urls))
    options = {
        "url_list": "urls.txt",
        "processes_count": cores,
        "thread_count": THREADS,
        "number_sample_per_shard": LINKS_A_JOB,
        "image_size": LONGER_SIDE,
        "resize_mode": "keep_ratio_largest",
        "resize_only_if_bigger": True,
        "skip_reencode": True,
        "encode_quality": 90,
    }
    return timed([program, *(f"--{name}={value}" for name, value in options.items())], folder)


def measure(download, urls, cores):
    """Return the wall time and the processor time of one download, which must be whole."""
    with tempfile.TemporaryDirectory() as folder:
        cost = download(urls, Path(folder), cores)
        stored = sum(1 for _ in Path(folder).rglob("*.jpg"))
    if stored != len(urls):
        sys.exit(f"only {stored} of {len(urls)} images were stored")
    return cost.seconds, cost.cpu_seconds


def enlarged(path, side):
    with Image.open(path) as image:
        size = [round(length * side / max(image.size)) for length in image.size]
        return encoded(image.convert("RGB").resize(size), "JPEG", quality=90)


def serve(photos, request):
    """A JPEG may have anything after its end, which makes each link's bytes its own."""
    return Answer(photos[int(request.path[1:]) % len(photos)] + request.path.encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--img2dataset", required=True, type=Path, help="that program's path")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--links", type=int, default=4000, help=f"more than {LINKS_A_JOB}")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    os.environ |= OFFLINE
    paths = sorted(data_folder("full-size").glob("*.jpg"))
    workloads = {
        "as they are": [path.read_bytes() for path in paths],
        "at 1,024 px": [enlarged(path, 1024) for path in paths],
    }
    tools = {
        "search-or-label": ours,
        "img2dataset": partial(theirs, arguments.img2dataset.absolute()),
    }
    for name, photos in workloads.items():
        times = {tool: [] for tool in tools}
        with StandIn() as host:
            host.otherwise = partial(serve, photos)
            urls = [f"{host.url}/{number}" for number in range(arguments.links)]
            for _ in range(arguments.repeats):
                for tool, download in tools.items():
                    times[tool].append(measure(download, urls, arguments.cores))
        for tool, runs in times.items():
            wall, cpu = map(statistics.median, zip(*runs, strict=True))
            print(f"{name}  {tool:16} {wall:5.1f} s, {cpu:5.1f} s of processor time", flush=True)


if __name__ == "__main__":
    main()
