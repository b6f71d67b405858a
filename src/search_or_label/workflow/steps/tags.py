"""Writing down the tags' quality, and how each model measures up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from search_or_label.files import write_json, written_whole
from search_or_label.formats.tables import write_csv
from search_or_label.labels.timing import SECONDS_PER_HOUR, browsing_seconds
from search_or_label.layout import Layout
from search_or_label.models.evidence import MODELS, Scores
from search_or_label.quality.tables import tabulate_annotators, tabulate_suspects
from search_or_label.study.outline import Outline
from search_or_label.study.results import RunOverview, space_digest
from search_or_label.study.snapshot import Snapshot
from search_or_label.study.tile_advice import advise_tiles
from search_or_label.workflow.facts import measure_concept

_EVALUATION = ["concept", "model", "ap", "positives", "judged", "measured_on"]
_ESTIMATES = ["estimate", "estimate_low", "estimate_high"]


def assess_tags(layout: Layout) -> None:
    """Describe the tags that `export` would write now, and the answers behind them."""
    snapshot = Snapshot.planned(layout, unreadable=True)
    tags, advice = snapshot.tags, advise_tiles(snapshot)
    write_csv(layout.quality, tags.table)
    write_csv(layout.annotators, tabulate_annotators(tags))
    write_csv(layout.suspects, tabulate_suspects(tags, snapshot.library.images))
    overview = RunOverview(
        status=tags.status,
        notices=[*tags.notices, *([advice.notice] if advice else [])],
        seconds_left=tags.seconds_left,
        fetched=snapshot.collection.inputs.to_fetch,
        spaces={name: space_digest(layout, name) for name in snapshot.collection.space_names},
        made_from=snapshot.digest,
    )
    write_json(layout.overview, overview.model_dump(mode="json"))

    rows = []
    for concept, decided in zip(snapshot.concepts, tags, strict=True):
        chances = decided.belief.chance[snapshot.library.described]
        unanswered = chances[~decided.labels.answered[snapshot.library.described]]
        seconds = browsing_seconds(len(unanswered), unanswered.sum(), tags.timings)
        rows.append((concept.name, chances.sum(), seconds / SECONDS_PER_HOUR))
    write_csv(layout.unanswered, pd.DataFrame(rows, columns=["concept", "positives", "hours"]))


def measure_models(layout: Layout) -> None:
    """Write each concept's scores, and measure its models against its labels."""
    snapshot = Snapshot.planned(layout)
    awake, scored = set(snapshot.tags.awake), set(Outline.read(layout).with_score_files)
    snapshot.model.fit(sorted(awake))
    images = pa.array(snapshot.library.images, pa.string())
    facts, evaluation, indicators = [], [], []
    for number, concept in enumerate(snapshot.concepts):
        is_wanted = number in awake or concept.key in scored
        scores = snapshot.model.compared(number).scores if is_wanted else {}
        if concept.key in scored:
            _write_scores(layout.scores(concept.key), images, concept.name, scores)
        measured = measure_concept(snapshot, number, scores)
        facts.append(measured.facts)
        scope = "collection" if measured.facts["labelled"] else "judged photos only"
        evaluation += [measured.facts | {"measured_on": scope} | row for row in measured.evaluation]
        indicators.append({"concept": concept.name} | measured.indicators)
    write_csv(layout.facts, pd.DataFrame(facts))
    write_csv(layout.evaluation, pd.DataFrame(evaluation, columns=_EVALUATION + _ESTIMATES))
    write_csv(layout.indicators, pd.DataFrame(indicators))


def _write_scores(path: Path, images: pa.Array, name: str, scores: Scores) -> None:
    """A concept with no model at all gets an empty `best`, which no one can take for a ranking."""
    best = scores.get("best", np.full(len(images), np.nan))
    columns = {
        "image": images,
        "concept": pa.repeat(name, len(images)),
        "best": pa.array(best.astype(np.float32), from_pandas=True),
        **{model: scores[model].astype(np.float32) for model in MODELS if model in scores},
    }
    with written_whole(path) as partial:
        pq.write_table(pa.table(columns), partial, use_dictionary=["concept"])
