"""The labels file: present, absent and not judged, kept apart."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.formats.tables import (
    LIST_SEPARATOR,
    UNNAMED,
    read_table,
    refuse_line_breaks,
    require_filled,
)
from search_or_label.labels.columns import (
    filled,
    is_mostly_states,
    read_probabilities,
    read_states,
    refuse_possible_answers,
)
from search_or_label.library.matching import PhotoMatcher
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.relations import Relations

_MOST_NOTICES = 5


def read_label_table(
    path: Path, concepts: Sequence[Concept] = (), *, imported: bool = False
) -> pd.DataFrame:
    """Return the columns `image`, `concept` and `state`, from long form or one column a concept.

    A table that is `imported` gets `annotator` and `probability` too, blank where it has none.
    """
    further = ["annotator", "probability"] if imported else []
    table = read_table(path, ["image"], ["concept", "present", *further], others=True)
    said = table.reindex(columns=further, fill_value="")
    table = table.drop(columns=further, errors="ignore")
    if "concept" in table:
        refuse_line_breaks(table, "concept", path)
        _refuse_further_concept_columns(table, path)
    if "concept" in table and "present" not in table:
        others = table[table["concept"] != ""].drop(columns=["image", "concept"])
        refuse_possible_answers(others, path, imported=imported)
    if imported:
        said["probability"] = read_probabilities(said["probability"], path)
        if "concept" in table and said["probability"].notna().any():
            likelier = np.sign(said["probability"] - 0.5).map({1: "1", -1: "0"}).fillna("")
            stated = table.get("present", likelier)
            table["present"] = stated.mask(stated == "", likelier)
    return _read_states(table, path, concepts).join(said)


def concepts_in(table: pd.DataFrame) -> list[str]:
    """The concepts that a label table names, each in its most frequent spelling."""
    counts = one_concept_a_row(table, ())["concept"].value_counts()
    spellings = sorted(counts.index, key=lambda name: (-counts[name], name), reverse=True)
    return [name for _, name in sorted({name_key(name): name for name in spellings}.items())]


def match_labels(
    table: pd.DataFrame, path: Path, concepts: Sequence[Concept], matcher: PhotoMatcher
) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows about the study's photos and concepts, with a column `key`, and notices."""
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    table = one_concept_a_row(table, key_of)
    keys = {name: key_of.get(name_key(name)) for name in table["concept"].unique()}
    table = table.assign(key=table["concept"].map(keys))
    if len(table) and table["key"].isna().all():
        matcher.match_rows(table, path)
        only = ", ".join(list(keys)[:5])
        return table[:0], [f"{path}: has none of the study's concepts, only: {only}."]
    table, notices = matcher.match_rows(table[table["key"].notna()], path)
    _refuse_contradictions(table, path)
    return table, notices + near_misses(keys, concepts, path)


def one_row_a_label(table: pd.DataFrame) -> pd.DataFrame:
    """From matched rows to `image, concept, state`, whatever order the file has them in."""
    labels = table.groupby(["key", "image"], as_index=False)[["state"]].max()
    labels = labels.rename(columns={"key": "concept"})[["image", "concept", "state"]]
    return labels.astype({"image": "str", "concept": "str", "state": "int8"})


def follow_relations(
    table: pd.DataFrame,
    path: Path,
    concepts: Sequence[Concept],
    relations: Relations,
    *,
    complete: bool,
) -> pd.DataFrame:
    """Stop at matched rows that contradict each other, and add what the table means by silence.

    A choice from a `one_of` set denies the others. And in a `complete` table, the parent of a
    concept that is present must not count as absent for being unlisted.
    """
    members = [concepts[number] for number in relations.members]
    keys = pd.Index([concept.key for concept in members])
    said = table[table["key"].isin(keys) & (table["state"] != NOT_JUDGED)]
    if said.empty:
        return table
    columns, photos = pd.MultiIndex.from_frame(
        said.reindex(columns=["image", "annotator"], fill_value="")
    ).factorize()
    labels = np.full((len(keys), len(photos)), NOT_JUDGED, dtype=np.int8)
    labels[keys.get_indexer(said["key"]), columns] = said["state"]
    closed, clashing = relations.close(labels)
    if len(rows := said[clashing[keys.get_indexer(said["key"]), columns]]):
        first = rows[rows["image"] == rows["image"].iloc[0]].head(_MOST_NOTICES)
        stated = ", ".join(
            f"'{name}' {'present' if state == PRESENT else 'absent'} (row {number})"
            for number, name, state in first[["concept", "state"]].itertuples()
        )
        raise StudyError(
            f"{path}: '{first['image'].iloc[0]}' has {stated}, which `parent`, `one_of` or "
            f"`at_most_one_of` rules out. Correct it (such photos: {rows['image'].nunique():,})."
        )
    meant = np.zeros_like(clashing)
    for rivals in map(relations.rows, relations.one_of):
        named = labels[rivals] == PRESENT
        if named.any(axis=1).sum() > 1 and not (labels[rivals] == ABSENT).any():
            meant[rivals] |= named.any(axis=0)
    meant |= (closed == PRESENT) & keys.isin(table["key"])[:, None] & complete
    members_at, photos_at = np.nonzero(meant & (labels == NOT_JUDGED))
    images = said["image"].to_numpy()[np.unique(columns, return_index=True)[1]]
    added = {"image": images[photos_at], "key": keys[members_at]}
    return pd.concat([table, pd.DataFrame({**added, "state": closed[members_at, photos_at]})])


def near_misses(names: Iterable[str], concepts: Sequence[Concept], path: Path) -> list[str]:
    """Warn of names such as 'dogs' for 'dog', whose labels would otherwise be ignored unseen."""
    known = {key: concept.name for concept in concepts for key in concept.label_keys}
    return [
        f"{path}: the labels for '{name}' are ignored. If it means '{known[close[0]]}', "
        "correct it, or add it to that concept's `former_names`."
        for name in names
        if name_key(name) not in known
        and (close := get_close_matches(name_key(name), known, n=1, cutoff=0.85))
    ][:_MOST_NOTICES]


def leaves_silence_open(
    table: pd.DataFrame, concepts: Sequence[Concept], relations: Relations
) -> bool:
    """Whether a table lists positives only. That is enough for the concepts of a `one_of` set."""
    named = {name_key(name) for name in one_concept_a_row(table, ())["concept"].unique()}
    in_sets = {number for numbers in relations.one_of for number in numbers}
    listed = {n for n, concept in enumerate(concepts) if not named.isdisjoint(concept.label_keys)}
    is_enough = bool(listed) and listed <= in_sets
    return len(table) > 0 and bool((table["state"] == PRESENT).all()) and not is_enough


def _read_states(table: pd.DataFrame, path: Path, concepts: Sequence[Concept]) -> pd.DataFrame:
    if "concept" not in table:
        return _from_columns(table, path, concepts)
    if "present" not in table:
        # An export may list a photo that shows nothing, with no concept beside it.
        table = table[table["concept"] != ""].assign(present="1")
    table = table[(table["concept"] != "") | (table["present"] != "")]
    require_filled(table, "concept", path)
    return table[["image", "concept"]].assign(state=read_states(table["present"], path))


def _from_columns(table: pd.DataFrame, path: Path, concepts: Sequence[Concept]) -> pd.DataFrame:
    """An empty cell says nothing, like a photo that long form does not list."""
    known = {key for concept in concepts for key in concept.label_keys}
    named = [name for name in table.columns.drop("image") if not name.startswith(UNNAMED)]
    columns = {
        name: filled(table[name])
        for name in named
        if name_key(name) in known or is_mostly_states(table[name])
    }
    if not columns or "present" in table:
        raise StudyError(
            f"{path}: needs a column 'concept', or one column a concept filled with 1 or 0, "
            f"but has: {', '.join(table.columns):.120}"
        )
    return pd.concat(
        table.loc[cells.index, ["image"]].assign(concept=name, state=read_states(cells, path))
        for name, cells in columns.items()
    )


def _refuse_further_concept_columns(table: pd.DataFrame, path: Path) -> None:
    for name in table.columns:
        if re.fullmatch(r"(concept|label|class|category)[\s_.-]*\d+", name, re.IGNORECASE):
            raise StudyError(
                f"{path}: the column '{name}' would be ignored. Give each concept its own row, "
                "or list them in one cell: dog; beach"
            )


def one_concept_a_row(table: pd.DataFrame, known: Collection[str]) -> pd.DataFrame:
    """Split cells such as 'dog; cat', unless the study has a concept of that very name."""
    parts = {
        name: [name] if name_key(name) in known else re.split(LIST_SEPARATOR, name)
        for name in table["concept"].unique()
    }
    if all(len(names) == 1 for names in parts.values()):
        return table
    table = table.assign(concept=table["concept"].map(parts)).explode("concept")
    return table[table["concept"] != ""]


def _refuse_contradictions(table: pd.DataFrame, path: Path) -> None:
    question = [name for name in ("image", "key", "annotator") if name in table]
    # A detector gives a row for each box, on either side of a half.
    table = table[table["probability"].isna()] if "probability" in table else table
    judged = table[table["state"] != NOT_JUDGED].drop_duplicates([*question, "state"])
    clashing = judged[judged.duplicated(question, keep=False)]
    if len(clashing):
        first = clashing.iloc[0]
        rows = clashing.index[(clashing[question] == first[question]).all(axis=1)]
        raise StudyError(
            f"{path}, rows {rows[0]} and {rows[1]}: '{first['concept']}' is both present and "
            f"absent in '{first['image']}'. Remove one "
            f"(contradictions in all: {len(clashing) // 2})."
        )
