"""A tiny study that is ready to label, and servers on it."""

import csv
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import yaml

import search_or_label
from search_or_label.demo.study import draw_study
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.settings.loading import read_config
from search_or_label.study.folder import StudyFolder
from search_or_label.workbench.access import Access
from search_or_label.workbench.app import create_app
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.goal import Aim
from search_or_label.workbench.server import create_server, link, listen
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.catalogue import build_catalogue
from search_or_label.workflow.steps.features import extract_features, prepare

TOKEN = "s3cret"
PHOTOS = 120
CONCEPTS = ["balloon", "sun", "tower"]
SETTINGS = {
    "photos": "photos",
    "concepts": [{"name": "balloon", "description": "a hot-air balloon"}, "sun", "tower"],
    "spaces": ["color"],
    "labelling": {"page_size": 12},
}


@dataclass
class Study:
    folder: Path

    @classmethod
    def draw(cls, folder, photos=PHOTOS):
        draw_study(folder, photos=photos, web_images=0)
        (folder / "study.yaml").write_text(yaml.safe_dump(SETTINGS))
        study = cls(folder)
        study.catalogue_photos()
        return study

    @classmethod
    def train(cls, folder, photos=600):
        """A finished run, with rough tags and with features in which the concepts stand out."""
        draw_study(folder, photos=photos, web_images=0)
        study, rng = cls(folder), np.random.default_rng(0)
        images, truth = sorted(path.name for path in (folder / "photos").iterdir()), study.truth
        shown = np.array([[(image, c) in truth for c in CONCEPTS] for image in images])
        features = np.hstack([4.0 * shown, np.zeros((photos, 3))]) + rng.normal(size=(photos, 6))
        table = pd.DataFrame({"image": images, "features": list(features)})
        table.to_parquet(folder / "features.parquet")
        given = {"spaces": [{"name": "given", "file": "features.parquet"}], "tags": "tags.csv"}
        (folder / "study.yaml").write_text(yaml.safe_dump(SETTINGS | given))
        study.run()
        return study

    def run(self):
        search_or_label.run(self.folder / "study.yaml", cores=2)

    @property
    def truth(self):
        with (self.folder / "labels.csv").open() as file:
            rows = list(csv.reader(file))
        return {(image, concept) for image, concept in rows if concept in CONCEPTS}

    @property
    def config(self):
        return read_config(self.folder / "study.yaml")

    def configure(self, **changes):
        path = self.folder / "study.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))

    @property
    def layout(self):
        return Layout(self.folder)

    def plan(self):
        return make_plan(self.layout, self.config).write()

    def catalogue_photos(self):
        """The part of a workflow run that labelling cannot do without."""
        for shard in self.plan().shards:
            prepare(self.layout, shard, str(self.layout.listing(shard)))
            extract_features(self.layout, "color", shard)
        build_catalogue(self.layout)
        self.layout.finished.touch()

    def snapshot(self):
        """The study as a process that starts now finds it."""
        return StudyFolder(self.folder / "study.yaml").read()[0]

    def labels(self, concept):
        """Return {image: 1 or 0}."""
        snapshot = self.snapshot()
        states = snapshot.labels[snapshot.collection.concept_named(concept)].states
        pairs = zip(snapshot.library.images, states.tolist(), strict=True)
        return {image: label for image, label in pairs if label >= 0}

    def store(self):
        return LabelStore(self.folder / "labels.sqlite")

    @contextmanager
    def serve(self, method=None, promise=None, start="label", public_url=None, port=0, token=TOKEN):
        """Serve from a thread of this process, until the block ends or `client.stop()`.

        None stands for `--goal model`.
        """
        access = Access(token, public_url=public_url)
        aim = Aim(method, promise, not (method or promise))
        with ExitStack() as running:
            bench = running.enter_context(Workbench(self.folder / "study.yaml", aim))
            listener = running.enter_context(listen(access.host, port))
            server = create_server(create_app(bench, access, start))
            thread = threading.Thread(target=server.run, args=([listener],))
            with Client(link(listener, Access(token)), self.truth) as client:
                thread.start()
                running.callback(thread.join)
                running.callback(setattr, server, "should_exit", True)
                client.stop = running.close
                yield client

    def command(self, *arguments):
        return served(self.folder, self.truth, *arguments)


@contextmanager
def served(folder, truth, *arguments, subcommand="label"):
    """Serve by the real command. Yields the process and a client."""
    command = [sys.executable, "-m", "search_or_label", subcommand, "--no-browser", "--port", "0"]
    command += ["--config", folder / "study.yaml", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, map(re.compile(r"http://\S+").search, process.stdout)))[0]
            with Client(address, truth) as client:
                yield process, client
        finally:
            # An interrupt lets a workbench end its run too.
            process.send_signal(signal.SIGINT) if subcommand == "open" else process.kill()


def eventually(look, is_ready=bool):
    """Look until what is seen is ready, and return it."""
    for _ in range(1200):
        if is_ready(seen := look()):
            return seen
        time.sleep(0.1)
    raise AssertionError(f"It stayed at {seen}")


def answers_until_killed(study, answers, pause=0):
    """Have four people tag at once, and kill the server. Return {image: 1 or 0} for `sun`."""
    acknowledged, answered = {}, threading.Semaphore(0)

    def work(client, annotator):
        with suppress(httpx.TransportError):
            while (task := client.task(annotator))["mode"] != "done":
                client.answer(task)
                acknowledged[task["images"][0]] = int("sun" in client.true_answer(task))
                answered.release()

    arguments = ("--goal", "complete", "--method", "tag")
    with study.command(*arguments) as (process, client), ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, client, annotator) for annotator in "wxyz"]
        for _ in range(answers):
            assert answered.acquire(timeout=60)
        time.sleep(pause)
        process.kill()
    assert [worker.exception() for worker in workers] == [None] * 4
    return acknowledged


class Client(httpx.Client):
    """A simulated annotator, who answers from the true labels."""

    def __init__(self, address, truth):
        # A server that listens on every address is still reached over loopback.
        address = re.sub(r"//[^/]*:", "//127.0.0.1:", address)
        base, token = address.split("/?token=")
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=base, headers=headers, timeout=120, trust_env=False)
        self.address, self.truth = address, truth

    def read(self, route, **query):
        return self.get(f"/api/{route}", params=query).raise_for_status().json()

    def write(self, route, method="POST", **body):
        return self.request(method, f"/api/{route}", json=body).raise_for_status().json()

    def task(self, annotator="ann", **query):
        return self.read("task", annotator=annotator, **query)

    def progress(self, annotator="ann"):
        return self.read("progress", annotator=annotator)

    def true_answer(self, task):
        if task["mode"] == "tag":
            return sorted(concept for image, concept in self.truth if [image] == task["images"])
        return [image for image in task["images"] if (image, task["concept"]) in self.truth]

    def answer(self, task, present=None, **more):
        present = self.true_answer(task) if present is None else present
        seconds = (
            1 + 3 * len(present)
            if task["mode"] == "tag"
            else 0.5 * (len(task["images"]) + len(present))
        )
        body = {"present": present, "seconds": seconds} | more
        return self.post(f"/api/task/{task['id']}", json=body).raise_for_status().json()

    def work(self, annotator="ann", most=10_000, **query):
        """Answer until there is no task, and return all that were handed out."""
        tasks = []
        while len(tasks) < most and (task := self.task(annotator, **query))["mode"] != "done":
            self.answer(task)
            tasks.append(task)
        return tasks
