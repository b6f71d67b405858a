"""Where a study's files lie, relative to its folder.

Called without arguments, a function gives the pattern with its wildcards, as a rule needs it.
"""

from pathlib import Path

RESULTS = Path("results")
DOWNLOADS = Path("downloads")
DEMO = Path("demo")

# Plan files are written before any job runs, and only when their content changes.
PLAN = RESULTS / "plan"
SUMMARY = PLAN / "summary.json"
CONCEPTS = PLAN / "concepts.json"
COLLECTION = PLAN / "collection.json"
COVERED = PLAN / "covered.json"
RELEASE = PLAN / "release.json"
DECODER = PLAN / "decoder.json"
HAS_WEB = PLAN / "has_web.json"
PACKAGE_LINK = PLAN / "package/search_or_label"
LEFT_OUT = PLAN / "left_out.json"

CATALOGUE = RESULTS / "catalogue.h5"
SKIPPED = RESULTS / "skipped.csv"
FACTS = RESULTS / "concepts.csv"
EVALUATION = RESULTS / "evaluation.csv"
PREDICTORS = RESULTS / "predictors.csv"
RECOMMENDATIONS = RESULTS / "recommendations.csv"
PAPER_GAINS = RESULTS / "gain/paper.csv"
GAIN_LOO = RESULTS / "gain/loo.csv"
GAIN_SELECTION = RESULTS / "gain/selection.csv"
GAIN_CURVE = RESULTS / "gain/curve.csv"
REPORT = RESULTS / "report.html"

WEB_SHARD_PREFIX = "web-"


def web_shard(concept: str = "{concept}") -> str:
    """The shard of a concept's web images. The collection's shards are numbers."""
    return WEB_SHARD_PREFIX + concept


def setting(name: str) -> Path:
    return PLAN / f"settings/{name}.json"


def listing(shard: str = "{shard}") -> Path:
    return PLAN / f"shards/{shard}.json"


def downloaded_listing(concept: str = "{concept}") -> Path:
    """Takes the place of a web shard's `listing` when its images are downloaded."""
    return RESULTS / f"web/{concept}/listing.json"


def space_plan(space: str = "{space}") -> Path:
    return PLAN / f"spaces/{space}.json"


def concept_name(concept: str = "{concept}") -> Path:
    return PLAN / f"concepts/{concept}/name.json"


def concept_labels(concept: str = "{concept}") -> Path:
    return PLAN / f"concepts/{concept}/labels.json"


def concept_tags(concept: str = "{concept}") -> Path:
    return PLAN / f"concepts/{concept}/tags.json"


def working_copies(shard: str = "{shard}") -> Path:
    return RESULTS / f"prepared/{shard}.h5"


def weights(space: str = "{space}") -> Path:
    return RESULTS / f"weights/{space}.json"


def features(space: str = "{space}", shard: str = "{shard}") -> Path:
    return RESULTS / f"features/{space}/{shard}.h5"


def name_vector(space: str = "{space}", concept: str = "{concept}") -> Path:
    return RESULTS / f"names/{space}/{concept}.h5"


def screened(concept: str = "{concept}") -> Path:
    return RESULTS / f"web/{concept}/screened.h5"


def space_scores(concept: str = "{concept}", space: str = "{space}") -> Path:
    return RESULTS / f"models/{concept}/{space}.h5"


def scores(concept: str = "{concept}") -> Path:
    return RESULTS / f"scores/{concept}.parquet"


def concept_facts(concept: str = "{concept}") -> Path:
    return RESULTS / f"facts/{concept}.json"


def concept_predictors(concept: str = "{concept}") -> Path:
    return RESULTS / f"predictors/{concept}.json"


def log(job: str) -> Path:
    return RESULTS / f"logs/{job}.log"
