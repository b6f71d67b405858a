"""A version of the product, known only by its commands and routes, so that two can be compared."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.coco_study import ROOT, timed
from tests.workbench.studies import Client

_COMMAND = [sys.executable, "-m", "search_or_label"]


@dataclass(frozen=True)
class Checkout:
    """Its commands use the source and the Snakefile in `root`, and this Python's packages."""

    name: str
    root: Path

    @property
    def is_baseline(self):
        return self.root != ROOT

    def command(self, folder, *words):
        """Return what it cost. Its output is kept in the folder's run.log."""
        return timed([*_COMMAND, *words], folder, self._environment())

    @contextmanager
    def label(self, folder, truth):
        """Yield the server's process, and a simulated annotator who knows the true pairs."""
        command = [*_COMMAND, "label", "--no-browser", "--port", "0"]
        with subprocess.Popen(
            command, cwd=folder, env=self._environment(), stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                links = (re.search(r"http://\S+", line) for line in process.stdout)
                if (link := next(filter(None, links), None)) is None:
                    sys.exit(f"The server did not start in {folder}")
                with Client(link[0], truth) as client:
                    client.timeout = None
                    yield process, client
            finally:
                process.kill()

    def _environment(self):
        return os.environ | {"PYTHONPATH": str(self.root / "src")}


CURRENT = Checkout("current", ROOT)
