"""What one waits for between an answer and its tags, beside an earlier checkout.

Usage: python -m benchmarks.engine {export,correction,names,first-task} [--baseline CHECKOUT]

The baseline is a checkout in which only a run learns from answers, such as 07118bf. Each version
works in a folder of its own, by its commands, routes and files. All annotators are simulated.
"""

import argparse
import json
import re
import shutil
import sys
import time
from itertools import chain, islice
from pathlib import Path
from statistics import median

import pandas as pd
import yaml

from benchmarks.checkouts import CURRENT, Checkout
from benchmarks.coco_study import ROOT, WORK, coco_truth, data_folder, link_coco, timed
from benchmarks.scale import FROM_FEATURES, write_features_study

RARE_PHOTOS = 60
AMPLE_HOURS = 100
QUALITIES = ("red", "old", "small", "large", "wooden", "white", "broken", "painted")


def export(checkouts, options):
    """From the last answer to an export that has learnt from it, on coco.

    The features come from the study `export-SPACE` in BENCHMARK_DIR, which is made if need be and
    otherwise only copied. A baseline can use them only if no newer version has run in it.
    """
    truth = coco_truth()[: options.photos]
    cells, concepts = truth.stack(), list(truth)
    pairs = set(cells.index[cells])
    settings = {"photos": "photos", "concepts": concepts, "web": {"folder": "web"}}
    settings |= {"spaces": [options.space], "budget_hours": AMPLE_HOURS}
    if not (embedded := WORK / f"export-{options.space}").exists():
        link_coco(embedded, options.photos, options.web_images)
        start_afresh(embedded, settings)
        checkouts[0].command(embedded, "run")

    medians = []
    for checkout in checkouts:
        folder = copied(embedded, WORK / f"engine-export-{options.space}" / checkout.name)
        link_coco(folder, options.photos, options.web_images)
        start_afresh(folder, settings)
        checkout.command(folder, "run")
        in_page, by_command = [], []
        with checkout.label(folder, pairs) as (_, client):
            for _ in range(options.repeats):
                last_answer = answer_pages(client, concepts, options.pause)
                export_in_page(checkout, client)
                in_page.append(time.perf_counter() - last_answer)
            # Looking at the tags fits the models, so this round is not timed.
            answer_pages(client, concepts, options.pause)
            shown = {(image, name) for name in concepts for image in shown_tags(client, name)}
            export_in_page(checkout, client)
        exported = read_pairs(folder / "exports/tags.csv")
        for _ in range(options.repeats):
            with checkout.label(folder, pairs) as (_, client):
                last_answer = answer_pages(client, concepts, options.pause)
            if checkout.is_baseline:
                checkout.command(folder, "run")
            checkout.command(folder, "export")
            by_command.append(time.perf_counter() - last_answer)
        print(f"{checkout.name}, {len(truth):,} photos and {len(concepts)} concepts")
        print(f"  in the page: {spread(in_page)}\n  by command: {spread(by_command)}")
        print(
            f"  the page shows {len(shown):,} tags and the export has {len(exported):,}; "
            f"{len(shown ^ exported):,} are in only one of them",
            flush=True,
        )
        medians.append((median(in_page), median(by_command)))
    if len(medians) == 2:
        page, command = (before / now for before, now in zip(*medians, strict=True))
        print(f"{page:.1f} times as fast in the page, and {command:.1f} times by command")


def answer_pages(client, concepts, pause):
    """Answer a page of each concept. Return the moment at which the last answer was sent."""
    for concept in concepts:
        task = client.task(concept=concept)
        if task["mode"] == "done":
            sys.exit(f"No page is left for '{concept}'. Use more photos, or fewer repeats.")
        client.progress()
        time.sleep(pause)
        sent = time.perf_counter()
        client.answer(task)
    return sent


def export_in_page(checkout, client):
    if checkout.is_baseline:
        client.write("run")
        while (run := client.read("run"))["running"]:
            time.sleep(0.1)
        if run["failure"]:
            sys.exit(run["failure"])
    client.write("export")


def shown_tags(client, concept):
    reply = client.read("tags", concept=concept, view="all")
    return [image for image, by in zip(reply["images"], reply["sources"], strict=True) if by]


def correction(checkouts, options):
    """From a correction to the refitted ranking, on synthetic features with rough tags.

    The first correction is the study's first answer. The others follow a page of their concept.
    """
    for checkout in checkouts:
        folder, truth = synthetic_study(
            checkout, options.photos, 15, options.dimensions, rare=RARE_PHOTOS
        )
        rare, common = "concept 0", "concept 1"
        true_counts = pd.Series([concept for _, concept in truth]).value_counts()
        with checkout.label(folder, truth) as (process, client):
            start = time.perf_counter()
            before = {common: count_tags(client, common)}
            first_look = time.perf_counter() - start
            first, _ = correct_one_tag(client, common)
            before = {name: count_tags(client, name) for name in true_counts.index} | before
            answer_pages(client, [rare, common], pause=0)
            later = [correct_one_tag(client, name) for name in [rare, common] * options.repeats]
            after = {name: count_tags(client, name) for name in true_counts.index}
            peak = peak_megabytes(process)
        seconds, rescored = zip(*later, strict=True)
        print(f"{checkout.name}, {options.photos:,} photos of {options.dimensions} dimensions")
        print(f"  the first look at the tags: {first_look:.2f} s")
        print(f"  the first correction: {first:.2f} s\n  later ones: {spread(seconds)}")
        print(f"  {sum(rescored)} of those {len(later)} replies had new scores for other photos")
        print(f"  the server's peak memory: {peak:,.0f} MB")
        counts = pd.DataFrame({"true": true_counts, "tags at first": before, "at last": after})
        print(counts.sort_values("true").to_string(), end="\n\n", flush=True)


def correct_one_tag(client, concept):
    """Give the true label of a photo in view, and of a wrongly tagged one if there is any.

    Return the seconds until the ranking is back, and whether other photos' scores have changed.
    """
    view = {"concept": concept, "limit": 100}
    before = client.read("tags", **view)
    if None not in before["labels"]:
        view["view"] = "all"
        before = client.read("tags", **view)
    labels = zip(before["images"], before["labels"], strict=True)
    unjudged = [image for image, label in labels if label is None]
    image = min(unjudged, key=lambda image: (image, concept) in client.truth)
    state = "present" if (image, concept) in client.truth else "absent"
    start = time.perf_counter()
    client.write("labels", annotator="ann", concept=concept, **{state: [image]})
    after = client.read("tags", **view)
    seconds = time.perf_counter() - start
    old, new = (pd.Series(reply["scores"], reply["images"]) for reply in (before, after))
    return seconds, bool((new - old).drop(image).dropna().any())


def count_tags(client, concept):
    (row,) = client.read("quality", concept=concept)["concepts"]
    return row["tagged"]


def peak_megabytes(process):
    """Of a process that is still running, on Linux."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) / 1024


def names(checkouts, options):
    """A run after many names were added to a `siglip` study whose photos are embedded."""
    concepts = list(coco_truth())
    added = more_names(options.names, concepts)
    settings = {"photos": "photos", "concepts": concepts, "spaces": ["siglip"]}
    if not (embedded := WORK / f"engine-names-{options.photos}/embedded").exists():
        link_coco(embedded, options.photos, web_images=0)
        start_afresh(embedded, settings)
        checkouts[0].command(embedded, "run")

    for checkout in checkouts:
        folder = copied(embedded, embedded.with_name(checkout.name))
        checkout.command(folder, "run")
        start_afresh(folder, settings | {"concepts": concepts + added})
        cost = checkout.command(folder, "run")
        jobs = re.search(r"(\d+) jobs? to run", (folder / "run.log").read_text())[1]
        print(f"{checkout.name}, {len(added):,} more names: {jobs} jobs in {cost}", flush=True)

    weights = json.loads((folder / "results/weights/siglip.json").read_text())
    (folder / "names.txt").write_text("\n".join(added))
    script = ROOT / "benchmarks/text_model.py"
    words = [sys.executable, "-P", script, weights["folder"], weights["precision"], "names.txt"]
    with_loading = timed(words, folder).seconds
    loaded = float(re.search(r"Seconds: (\S+)", (folder / "run.log").read_text())[1])
    print(f"The text model alone: {loaded:.1f} s, and {with_loading:.1f} s with its loading")


def more_names(count, taken):
    """An archive's keywords, and then those with a quality, such as 'wooden bridge'."""
    lines = (data_folder("vocabularies") / "archive-keywords.txt").read_text().splitlines()
    words = {line.strip().lower() for line in lines} - {name.replace("_", " ") for name in taken}
    words = sorted(word for word in words if re.fullmatch("[a-z ]+", word))
    combined = (f"{quality} {word}" for quality in QUALITIES for word in words)
    return list(islice(dict.fromkeys(chain(words, combined)), count))


def first_task(checkouts, options):
    """From starting `label` to its first task, when every concept has a model of rough tags."""
    for checkout in checkouts:
        folder, truth = synthetic_study(checkout, options.photos, options.concepts)
        seconds = []
        for _ in range(options.repeats):
            forget_answers(folder)
            start = time.perf_counter()
            with checkout.label(folder, truth) as (_, client):
                assert client.task()["images"]
                seconds.append(time.perf_counter() - start)
        size = f"{options.photos:,} photos and {options.concepts} concepts"
        print(f"{checkout.name}, {size}: {spread(seconds)}", flush=True)


def synthetic_study(checkout, photos, concepts, dimensions=64, rare=None):
    """Return a study with rough tags after its run, and the true pairs, which it is not given.

    It is slow to build, so it is kept for the next call.
    """
    size = "-".join(str(number) for number in (photos, concepts, dimensions, rare) if number)
    folder = WORK / f"engine-synthetic-{size}" / checkout.name
    if not (folder / "tags.csv").exists():
        shutil.rmtree(folder, ignore_errors=True)
        write_features_study(folder, photos, concepts, dimensions, rare)
    settings = {"spaces": FROM_FEATURES["spaces"], "tags": "tags.csv", "budget_hours": AMPLE_HOURS}
    start_afresh(folder, settings | {"concepts": [f"concept {n}" for n in range(concepts)]})
    # The baseline's code stays the same, and 07118bf would train everything again.
    if not (checkout.is_baseline and (folder / "results/report.html").exists()):
        print(f"{checkout.name}, the run before: {checkout.command(folder, 'run')}", flush=True)
    return folder, read_pairs(folder / "labels.csv")


def start_afresh(folder, settings):
    forget_answers(folder)
    file, text = folder / "study.yaml", yaml.safe_dump(settings)
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


def forget_answers(folder):
    for path in [*folder.glob("labels.sqlite*"), folder / ".workbench.json"]:
        path.unlink(missing_ok=True)


def copied(study, folder):
    """The copy keeps the files' times, so nothing in it is out of date."""
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(study, folder, symlinks=True)


def read_pairs(path):
    table = pd.read_csv(path, dtype=str)
    return set(zip(table["image"], table["concept"], strict=True))


def spread(seconds):
    return f"median {median(seconds):.2f} s, longest {max(seconds):.2f} s, of {len(seconds)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    cases = parser.add_subparsers(required=True)

    def add_case(measure, **numbers):
        case = cases.add_parser(measure.__name__.replace("_", "-"), description=measure.__doc__)
        case.set_defaults(measure=measure)
        case.add_argument("--baseline", type=Path, metavar="CHECKOUT")
        for name, default in numbers.items():
            case.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
        return case

    case = add_case(export, photos=8000, repeats=3)
    case.add_argument("--space", default="dinov2")
    case.add_argument("--web-images", type=int, help="use only the first N of each concept")
    case.add_argument("--pause", type=float, default=2, help="the seconds spent on each page")
    add_case(correction, photos=100_000, dimensions=64, repeats=5)
    add_case(names, photos=1000, names=1000)
    add_case(first_task, photos=100_000, concepts=100, repeats=3)
    options = parser.parse_args()
    baseline = [Checkout("baseline", options.baseline.resolve())] if options.baseline else []
    options.measure([*baseline, CURRENT], options)


if __name__ == "__main__":
    main()
