"""What the tests of every release's stored study look at."""

import sqlite3
from contextlib import closing

COSTLY = ("download/", "prepare/", "extract_features/", "embed_photos/", "fetch_weights/")
KEPT = ("downloads", "results/prepared", "results/features")


def costly(jobs):
    return {job for job in jobs if job.startswith(COSTLY)}


def kept_files(study):
    files = (path for folder in KEPT for path in (study / folder).rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def ask_store(query):
    with closing(sqlite3.connect("labels.sqlite")) as store:
        return set(store.execute(query))


def records():
    return ask_store(
        """SELECT task, annotator, digest, seconds, image, pixels, name, state
        FROM tasks JOIN answers USING (task)
        LEFT JOIN judgements USING (answer) LEFT JOIN photos USING (photo)
        LEFT JOIN concepts USING (concept)"""
    )
