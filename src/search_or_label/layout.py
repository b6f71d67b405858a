"""Where a study's files lie."""

import re
from dataclasses import dataclass
from pathlib import Path

SIMULATED_METHODS = ("tag", "browse", "hybrid_paper", "hybrid")
SWEPT_PARAMETERS = ("t_f", "t_s", "t_p", "t_n", "rho", "batch_size")
SWEEP_FACTORS = ("0.5", "0.7", "1.4", "2")

WEB_SHARD_PREFIX = "web-"


def web_shard(concept: str = "{concept}") -> str:
    """The shard of a concept's web images. The collection's shards are numbers."""
    return WEB_SHARD_PREFIX + concept


def examples_shard(concept: str) -> str:
    """The shard of the pictures in a concept's folders of `examples`."""
    return f"examples-{concept}"


@dataclass(frozen=True)
class Pattern:
    """A family of files. Wildcards that a call leaves out stay, as a rule needs them."""

    folder: Path
    template: str

    def __call__(self, *values: str) -> Path:
        given = iter(values)
        return self.folder / re.sub(r"{\w+}", lambda match: next(given, match[0]), self.template)

    def glob(self, *values: str) -> list[Path]:
        return list(self.folder.glob(self(*values).relative_to(self.folder).as_posix()))


class Layout:
    """A study's folder. Paths in its settings and its plan start at `root`, so it can be moved."""

    def __init__(self, root: Path = Path()) -> None:
        self.root = root
        self.label_store = root / "labels.sqlite"
        self.exports = root / "exports"
        self.last_export = Pattern(self.exports, ".last/{format}.json")
        self.sidecar_backups = root / "sidecar-backups"
        self.demo = root / "demo"
        self.downloads = root / "downloads"
        self.downloads_of = Pattern(self.downloads, "{concept}")
        # No concept's key has a hyphen, so this is never a concept's folder.
        self.flickr_collection = self.downloads / "flickr-collection"
        self.flickr_photos = self.flickr_collection / "photos"
        self.results = results = root / "results"

        self.plan = plan = results / "plan"
        self.run_lock = plan / ".lock"
        self.origin = plan / "origin.json"
        self.summary = plan / "summary.json"
        self.planned_inputs = plan / "inputs.json"
        self.planned_labels = plan / "labels.parquet"
        self.planned_record = plan / "record.json"
        self.planned_answers = plan / "answers.parquet"
        self.digest = Pattern(plan, "digests/{name}.json")
        self.outdated = plan / "outdated.json"
        self.collection = plan / "collection.json"
        self.decoder = plan / "decoder.json"
        self.left_out = plan / "left_out.json"
        self.pairs = plan / "pairs.json"
        self.unconverted = plan / "unconverted.json"
        self.told_of_regions = Pattern(plan, "told_of_regions/{space}.json")
        self.keywords = plan / "keywords.json"
        self.package_link = plan / "package/search_or_label"
        self.setting = Pattern(plan, "settings/{name}.json")
        self.listing = Pattern(plan, "shards/{shard}.json")
        self.space_plan = Pattern(plan, "spaces/{space}.json")
        self.tiling = Pattern(plan, "tilings/{space}/{tiling}.json")
        self.download_order = Pattern(plan, "concepts/{concept}/download.json")

        self.log = Pattern(results, "logs/{job}.log")
        self.desk = root / ".workbench.json"
        self.finished = results / ".finished"
        self.server_lock = results / ".labelling.lock"
        self.downloaded_listing = Pattern(results, "web/{concept}/listing.json")
        self.screened = Pattern(results, "web/{concept}/screened.h5")
        self.download_outcomes = results / "downloads.csv"
        self.credits = results / "credits.csv"
        self.working_copies = Pattern(results, "prepared/{shard}.h5")
        self.metadata = Pattern(results, "metadata/{shard}.h5")
        self.compared_shots = results / "metadata/compared.h5"
        self.arrivals = results / "arrivals.h5"
        self.catalogue = results / "catalogue.h5"
        self.skipped = results / "skipped.csv"
        self.weights = Pattern(results, "weights/{space}.json")
        self.features = Pattern(results, "features/{space}/{shard}.h5")
        self.tiles = Pattern(results, "tiles/{space}/{tiling}/{shard}.h5")
        self.name_vectors = Pattern(results, "names/{space}.h5")
        self.cache = results / "cache"
        self.done = Pattern(results, "done/{job}")
        self.scores = Pattern(results, "scores/{concept}.parquet")
        self.concept_predictors = Pattern(results, "predictors/{concept}.json")
        self.facts = results / "concepts.csv"
        self.evaluation = results / "evaluation.csv"
        self.predictors = results / "predictors.csv"
        self.recommendations = results / "recommendations.csv"
        self.quality = results / "quality.csv"
        self.overview = results / "overview.json"
        self.annotators = results / "annotators.csv"
        self.suspects = results / "suspects.csv"
        self.report = results / "report.html"

        gain = results / "gain"
        self.indicators = gain / "signs.csv"
        self.unanswered = gain / "unanswered.csv"
        self.verdicts = gain / "verdicts.csv"
        self.paper_gains = gain / "paper.csv"
        self.gain_loo = gain / "loo.csv"
        self.gain_selection = gain / "selection.csv"
        self.gain_curve = gain / "curve.csv"

        simulation = results / "simulation"
        self.hours_forecast = simulation / "forecast.csv"
        self.simulated_sample = simulation / "sample.h5"
        self.simulated_actions = Pattern(simulation, "actions/{method}.parquet")
        self.simulated_outcome = Pattern(simulation, "outcomes/{method}.h5")
        self.simulated_totals = simulation / "totals.csv"
        self.simulated_recall = simulation / "recall.csv"
        self.simulated_browsing = simulation / "browsing.csv"
        self.variation = Pattern(simulation, "variations/{parameter}/{factor}.json")
        self.sweep = simulation / "sweep.csv"
        self.simulation_report = simulation / "report.html"

        budget = results / "budget"
        self.budget_curve = budget / "curve.csv"
        self.budget_actions = budget / "actions.parquet"
        self.budget_scores = budget / "scores.parquet"
        self.budget_facts = budget / "facts.json"
        self.budget_plot = budget / "curve.png"

    @property
    def name(self) -> str:
        return self.root.resolve().name
