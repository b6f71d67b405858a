"""What the Snakefile does before and after the jobs of a run."""

import atexit
import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snakemake.utils import update_config

from search_or_label.errors import StudyError
from search_or_label.files import stamp_of, write_json
from search_or_label.layout import Layout
from search_or_label.locking import held_alone
from search_or_label.report.closing import closing_words
from search_or_label.settings.loading import load_config, read_settings
from search_or_label.study.outline import Outline
from search_or_label.study.upgrade import remove_released_models
from search_or_label.study.user_files import NO_CONCEPTS
from search_or_label.terminal import explain, warn
from search_or_label.workflow.engine import Invocation
from search_or_label.workflow.inheritance import retire_shards
from search_or_label.workflow.launching import server
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.progress import Progress
from search_or_label.workflow.workload import weigh_jobs

_INPUT_SETTINGS = {"photos", "web", "tags", "labels"}
# A Snakefile has no hook that runs however the run ends.
_UNTIL_EXIT = ExitStack()
atexit.register(_UNTIL_EXIT.close)


class Run:
    """Plans the user's study, or the demo if they name none. Exits with a message on bad input.

    Attributes:
        study: The outline of the plan.
        stand_ins: A run that only looks writes no plan. It is shown scratch copies of the plan
            files that would change, and so lists the jobs that a real run would start.
    """

    def __init__(self, layout: Layout, invocation: Invocation, demo_config: Path) -> None:
        self._layout, self.invocation = layout, invocation
        self.stand_ins: dict[Path, Path] = {}
        self._last_report = self._report_stamp()
        if not invocation.is_main_process:
            self.study = Outline.read(layout)
            return
        configs = invocation.config_files
        if not configs and _INPUT_SETTINGS.isdisjoint(invocation.overrides):
            configs = [demo_config]
        # A program may call the command twice, and the first run holds its lock until now.
        _UNTIL_EXIT.close()
        try:
            self.study = self._plan(configs)
        except (StudyError, OSError) as error:
            sys.exit(f"Error: {explain(error)}")

    def begin(self) -> None:
        layout = self._layout
        self.invocation.drop_default_rate_limit()
        warn(self._planned.check_names())
        # Until they are replaced, the page and the export must not take these for the plan's.
        replaced = [
            path for path in self.invocation.outputs if path.suffix == ".h5" and path.exists()
        ]
        write_json(layout.outdated, {str(path): stamp_of(path) for path in replaced})
        if progress := Progress.watching:
            progress.expect(weigh_jobs(self._layout, self.study, self.invocation.jobs))
        if self.invocation.uses_conda:
            # Jobs under conda need this package, without the libraries that lie beside it.
            link = self._layout.package_link
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(Path(__file__).parents[1])
        elif self.invocation.runs_locally:
            server.start()

    def finish(self) -> None:
        """Remove what the study no longer has a use for, and tell how good the tags are."""
        layout, configs = self._layout, self.invocation.config_files
        keys = set(self.study.concept_keys)
        scored = set(self.study.with_score_files)
        for path in layout.scores.glob("*"):
            if path.stem not in scored:
                path.unlink()
        for folder in layout.cache.glob("models/*"):
            if folder.name not in keys:
                shutil.rmtree(folder, ignore_errors=True)
        remove_released_models(layout)
        # A workbench may still be reading the shards of the run before.
        retire_shards(layout, self.study, in_use=self._planned.files.inventory.earlier)
        layout.outdated.unlink(missing_ok=True)
        # It takes up the new results when it sees this.
        layout.finished.touch()
        if not (self.study.concepts or self.invocation.targets):
            print(f"The photos are read. {NO_CONCEPTS}", file=sys.stderr)
        elif self._report_stamp() != self._last_report:
            config = configs[0] if len(configs) == 1 else None
            print(closing_words(layout, config, self.invocation.started_in), file=sys.stderr)

    def _plan(self, configs: Sequence[Path]) -> Outline:
        # Snakemake's own reading of the files has lost how numbers were typed, and repeated keys.
        settings: dict[str, Any] = {}
        overrides, only_looks = self.invocation.overrides, self.invocation.only_looks
        for layer in (*map(read_settings, configs), overrides):
            update_config(settings, layer)
        origins = [file.name for file in configs] + (["--config"] if overrides else [])
        config, keep = load_config(settings, ", ".join(origins)), _UNTIL_EXIT.enter_context
        if not only_looks:
            # Snakemake's own lock would come only after the plan is written.
            refusal = "Another run is at work in this folder. Wait for it to end."
            keep(held_alone(self._layout.run_lock, refusal))
        self._planned = plan = make_plan(self._layout, config, configs, dry_run=only_looks)
        warn([*plan.warnings, *plan.outline.notices])
        if not only_looks:
            return plan.write()
        self.stand_ins = plan.preview(Path(keep(TemporaryDirectory(prefix="plan-"))))
        return plan.outline

    def _report_stamp(self) -> str | None:
        return stamp_of(self._layout.report) if self._layout.report.exists() else None
