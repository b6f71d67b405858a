"""The labels file: present, absent and not judged, kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.tables import read_table, require_filled

_STATES = {
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true", "present"], PRESENT),
    **dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false", "absent"], ABSENT),
    **dict.fromkeys(["", "unsure", "?"], NOT_JUDGED),
}


@dataclass(frozen=True)
class ConceptLabels:
    """One concept's labels, as sorted photo ids."""

    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)
    complete: bool = False
    """Whether the other photos that `labels_complete` covers are absent."""


def read_label_table(path: Path) -> pd.DataFrame:
    """Return the columns `image`, `concept` and `state`, and `present` if the file has it."""
    table = read_table(path, ["image", "concept"], ["present"])
    # An export may list a photo that shows nothing, with no concept beside it.
    if "present" not in table:
        return table[table["concept"] != ""].assign(state=PRESENT)
    table = table[(table["concept"] != "") | (table["present"] != "")]
    require_filled(table, "concept", path)
    states = table["present"].str.lower().map(_STATES)
    if len(odd := table[states.isna()]):
        raise StudyError(
            f"{path}, row {odd.index[0]}: 'present' is '{odd['present'].iloc[0]}'. "
            "Use 1 or 0, yes or no, true or false, or unsure."
        )
    return table.assign(state=states.astype(int))


def concepts_in(table: pd.DataFrame) -> list[str]:
    """The concepts that a label table names, each in its most frequent spelling."""
    counts = table["concept"].value_counts()
    spellings = sorted(counts.index, key=lambda name: (-counts[name], name), reverse=True)
    return [name for _, name in sorted({name_key(name): name for name in spellings}.items())]


def labels_by_concept(
    table: pd.DataFrame,
    path: Path,
    concepts: Sequence[Concept],
    matcher: PhotoMatcher,
    *,
    complete: bool,
) -> tuple[dict[str, ConceptLabels], list[str]]:
    """Return the labels of each concept that the table mentions, by its key, and notices."""
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    keys = {name: key_of.get(name_key(name)) for name in table["concept"].unique()}
    table = table.assign(key=table["concept"].map(keys))
    if len(table) and table["key"].isna().all():
        matcher.match_rows(table, path)
        return {}, [f"{path}: has none of the study's concepts, only: {', '.join(list(keys)[:5])}."]
    table, notices = matcher.match_rows(table[table["key"].notna()], path)
    _refuse_contradictions(table, path)
    labels = {}
    for key, rows in table.groupby("key"):
        present, absent, unsure = (
            set(rows["image"][rows["state"] == state]) for state in (PRESENT, ABSENT, NOT_JUDGED)
        )
        unsure -= present | absent
        labels[str(key)] = ConceptLabels(sorted(present), sorted(absent), sorted(unsure), complete)
    return labels, notices


def refuse_positives_only(table: pd.DataFrame, path: Path) -> None:
    """Stop where silence about a photo could mean either of two things."""
    if len(table) and (table["state"] == PRESENT).all():
        raise StudyError(
            f"{path}: lists only positives, so it is unclear what an unlisted photo means. "
            "If you looked at every photo, set `labels_complete: true` (or name the folders that "
            "you looked at), and unlisted photos count as absent. If not, set "
            "`labels_complete: false`, and they count as not judged."
        )


def _refuse_contradictions(table: pd.DataFrame, path: Path) -> None:
    judged = table[table["state"] != NOT_JUDGED].drop_duplicates(["image", "key", "state"])
    clashing = judged[judged.duplicated(["image", "key"], keep=False)]
    if len(clashing):
        first = clashing.iloc[0]
        rows = clashing.index[
            (clashing["image"] == first["image"]) & (clashing["key"] == first["key"])
        ]
        raise StudyError(
            f"{path}, rows {rows[0]} and {rows[1]}: '{first['concept']}' is both present and "
            f"absent in '{first['image']}'. Remove one (contradictions in all: {len(clashing) // 2})."
        )
