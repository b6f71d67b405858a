"""A table of answers, laid out in any way that the labels file may be."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, PRESENT
from search_or_label.errors import StudyError
from search_or_label.labels.labels_file import (
    follow_relations,
    leaves_silence_open,
    match_labels,
    read_label_table,
)
from search_or_label.library.matching import PhotoMatcher
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations


def read_answers(
    path: Path,
    concepts: Sequence[Concept],
    relations: Relations,
    matcher: PhotoMatcher,
    annotator: str,
    unmarked: str | None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return `image, concept, state, probability, annotator` for the study's photos, and notices.

    `annotator` stands for the rows that name none. If `unmarked` is "absent", whoever lists a photo
    has denied the table's other concepts for it.
    """
    table = read_label_table(path, concepts, imported=True)
    table["annotator"] = table["annotator"].mask(table["annotator"] == "", annotator)
    rows, notices = match_labels(table, path, concepts, matcher)
    if rows.empty:
        raise StudyError(notices[0] if notices else f"{path}: has no labels.")
    follow_relations(rows, path, concepts, relations, complete=False)
    name_of = {concept.key: concept.name for concept in concepts}
    rows = rows.assign(concept=rows["key"].map(name_of))
    question = ["annotator", "image", "concept"]
    # Of a detector's several boxes in one photo, the surest counts.
    rows = rows.sort_values(["state", "probability"], na_position="first").drop_duplicates(
        question, keep="last"
    )
    if unmarked == "absent":
        rows = _with_denials(rows, concepts, relations)
    elif unmarked is None and leaves_silence_open(table, concepts, relations):
        notices.append(
            f"{path}: lists only positives, so all else stays not judged. If a listed photo lacks "
            "the table's other concepts, import it again with `--unmarked absent`."
        )
    return rows[[*question, "state", "probability"]].sort_values(question), notices


def _with_denials(
    rows: pd.DataFrame, concepts: Sequence[Concept], relations: Relations
) -> pd.DataFrame:
    """Silence denies neither the parent of a marked concept, nor the whole of a `one_of` set."""
    names = np.array([concept.name for concept in concepts])
    kinds = pd.DataFrame(
        names[np.argwhere(relations.ancestors(len(names)))], columns=["concept", "parent"]
    )
    parents = (
        rows[rows["state"] == PRESENT]
        .merge(kinds)
        .assign(concept=lambda t: t["parent"], probability=np.nan)
    )
    looks = rows[["annotator", "image"]].drop_duplicates()
    offered = rows[["concept"]].drop_duplicates()
    denials = looks.merge(offered, how="cross").assign(state=ABSENT)
    in_sets = [names[number] for numbers in relations.one_of for number in numbers]
    denials = denials[~denials["concept"].isin(in_sets)]
    return pd.concat([rows, parents.merge(offered), denials]).drop_duplicates(
        ["annotator", "image", "concept"]
    )
