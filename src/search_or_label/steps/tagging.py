"""From a finished run's scores and today's labels to the final tags."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Labels
from search_or_label.errors import StudyError
from search_or_label.files import read_json
from search_or_label.models.sampling import FEWEST_EXAMPLES
from search_or_label.quality import thresholds as science
from search_or_label.steps.current import CurrentInputs
from search_or_label.study import layout
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.config.base import nearest
from search_or_label.study.config.study import ExportSettings

_ESTIMATES = ["precision", "recall", "model_precision", "model_recall"]


@dataclass(frozen=True)
class Tagging:
    """The final tags, and how they came about."""

    images: list[str]
    """Every photo that was considered, with or without tags."""
    unscored: list[str]
    """Those that the last run did not see, though it scored the others."""
    tags: pd.DataFrame
    """`image, concept, score, source`: a row for each tag. The source is `person` or `model`."""
    thresholds: pd.DataFrame
    """A row for each concept, with its threshold and the estimated precision and recall."""
    warnings: list[str]


def tag_collection(inputs: CurrentInputs, settings: ExportSettings) -> Tagging:
    """A photo that was added after the run has no score, and only the tags that a person gave."""
    fixed = _by_key(settings.thresholds, inputs.concepts)
    labels, images = inputs.labels(inputs.images), np.array(inputs.images, dtype=object)
    tags, rows, behind, scored = [], [], [], np.zeros(len(images), dtype=bool)
    for concept in inputs.concepts:
        best = best_scores(concept).reindex(inputs.images).to_numpy()
        given = labels[concept.key]
        row = _threshold_row(best, given, settings.precision, fixed.get(concept.key))
        tags.append(_tags(concept, images, best, given, row["threshold"]))
        counts = {f"by_{s}": (tags[-1]["source"] == s).sum() for s in ("person", "model")}
        rows.append({"concept": concept.name, **row, **counts})
        scored |= ~np.isnan(best)
        if (given[~np.isnan(best)] != NOT_JUDGED).sum() > trained_on(concept)["judged"]:
            behind.append(concept.name)
    table = pd.DataFrame(rows)[
        ["concept", "threshold", "aim", "calibrated", "by_person", "by_model", *_ESTIMATES]
    ]
    final = pd.concat(tags).sort_values(["image", "concept"], ignore_index=True)
    unscored = images[~scored].tolist() if scored.any() else []
    return Tagging(inputs.images, unscored, final, table, _warnings(table, behind, len(unscored)))


def best_scores(concept: Concept) -> "pd.Series[float]":
    """`best` by photo id, and NaN for a concept that has no model."""
    if not layout.scores(concept.key).exists():
        raise StudyError(f"'{concept.name}' has no scores yet. Do `search-or-label run` first.")
    table = pd.read_parquet(layout.scores(concept.key), columns=["image", "best"])
    return table.set_index("image")["best"].astype(float)


def trained_on(concept: Concept) -> dict[str, Any]:
    """How many photos were there, judged, positive and tagged when the scores were made."""
    facts = read_json(layout.concept_facts(concept.key))["facts"]
    return {name: facts[name] for name in ("photos", "judged", "positives", "tagged")}


def _by_key(thresholds: Mapping[str, float], concepts: list[Concept]) -> dict[str, float]:
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    for name in thresholds:
        if name_key(name) not in key_of:
            suggestion = nearest(name, [concept.name for concept in concepts])
            raise StudyError(f"A threshold is set for '{name}'; did you mean '{suggestion}'?")
    return {key_of[name_key(name)]: value for name, value in thresholds.items()}


def _threshold_row(
    best: Floats, labels: Labels, precision: float | None, fixed: float | None
) -> dict[str, Any]:
    scored = ~np.isnan(best)
    best, labels = best[scored], labels[scored]
    row: dict[str, Any] = dict.fromkeys(["threshold", *_ESTIMATES], np.nan)
    if not scored.any():
        return row | {"aim": "no model", "calibrated": False}
    chance = science.chances(best, labels)
    if fixed is None:
        aim = f"precision {precision:g}" if precision else "best F1"
        threshold = science.choose_threshold(best, labels, chance, precision)
    else:
        aim, threshold = "your own", fixed
    row |= {"aim": aim, "threshold": threshold, "calibrated": science.is_calibrated(labels)}
    if row["calibrated"]:
        final = science.expected_quality(science.final_tags(best, labels, threshold), chance)
        alone = science.expected_quality(best >= threshold, chance)
        row |= zip(
            _ESTIMATES, (final.precision, final.recall, alone.precision, alone.recall), strict=True
        )
    return row


def _tags(
    concept: Concept, images: NDArray[Any], best: Floats, labels: Labels, threshold: float
) -> pd.DataFrame:
    tagged = science.final_tags(best, labels, threshold)
    source = np.where(labels[tagged] == PRESENT, "person", "model")
    columns = {"image": images[tagged], "concept": concept.name, "score": best[tagged]}
    return pd.DataFrame({**columns, "source": source}).astype({"image": "str", "source": "str"})


def _warnings(table: pd.DataFrame, behind: list[str], unseen: int) -> list[str]:
    has_model = table["threshold"].notna()
    chosen = has_model & (table["aim"] != "your own")
    groups = {
        "No label has calibrated these thresholds, so they are guesses of unknown precision "
        f"(`search-or-label label` until each has {FEWEST_EXAMPLES} present and absent)": table[
            "concept"
        ][chosen & ~table["calibrated"]],
        "The model cannot meet the aim, and tags nothing": table["concept"][
            np.isinf(table["threshold"])
        ],
        "There is no model, so only people's tags": table["concept"][~has_model],
        "The models have not learnt from the latest labels (`search-or-label run`)": behind,
    }
    warnings = [f"{text}: {', '.join(names)}." for text, names in groups.items() if len(names)]
    if unseen:
        warnings.append(
            f"{unseen:,} photos have no score: they are unreadable, or newer than the run."
        )
    return warnings
