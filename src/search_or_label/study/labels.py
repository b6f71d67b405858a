"""The labels file: present, absent and not judged, kept apart."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.tables import (
    LIST_SEPARATOR,
    read_table,
    refuse_line_breaks,
    require_filled,
)
from search_or_label.study.votes import HumanLabels

_MOST_NOTICES = 5
_BLANKS = ("", "na", "n/a", "nan")
_STATES = {
    **dict.fromkeys(["1", "yes", "y", "true", "present", "x", "✓"], PRESENT),
    **dict.fromkeys(["0", "no", "n", "false", "absent"], ABSENT),
    # As people type them, and as spreadsheets save true and false, in other languages.
    **dict.fromkeys(
        ["ja", "oui", "si", "sí", "wahr", "vrai", "verdadero", "vero", "waar"], PRESENT
    ),
    **dict.fromkeys(["nein", "nee", "non", "falsch", "faux", "falso", "onwaar"], ABSENT),
    **dict.fromkeys([*_BLANKS, "unsure", "?"], NOT_JUDGED),
}


def read_label_table(path: Path, concepts: Sequence[Concept] = ()) -> pd.DataFrame:
    """Return the columns `image`, `concept` and `state`, from long form or one column a concept."""
    table = read_table(path, ["image"], ["concept", "present"], others=True)
    if "concept" not in table:
        return _from_columns(table, path, concepts)
    refuse_line_breaks(table, "concept", path)
    _refuse_further_concept_columns(table, path)
    if "present" not in table:
        _refuse_unnamed_answers(table, path)
        # An export may list a photo that shows nothing, with no concept beside it.
        table = table[table["concept"] != ""].assign(present="1")
    table = table[(table["concept"] != "") | (table["present"] != "")]
    require_filled(table, "concept", path)
    return table[["image", "concept"]].assign(state=_states(table["present"], path))


def concepts_in(table: pd.DataFrame) -> list[str]:
    """The concepts that a label table names, each in its most frequent spelling."""
    counts = _one_concept_a_row(table, ())["concept"].value_counts()
    spellings = sorted(counts.index, key=lambda name: (-counts[name], name), reverse=True)
    return [name for _, name in sorted({name_key(name): name for name in spellings}.items())]


def labels_by_concept(
    table: pd.DataFrame,
    path: Path,
    concepts: Sequence[Concept],
    matcher: PhotoMatcher,
    *,
    complete: bool,
) -> tuple[dict[str, HumanLabels], list[str]]:
    """Return the labels of each concept that the table mentions, by its key, and notices."""
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    table = _one_concept_a_row(table, key_of)
    keys = {name: key_of.get(name_key(name)) for name in table["concept"].unique()}
    table = table.assign(key=table["concept"].map(keys))
    if len(table) and table["key"].isna().all():
        matcher.match_rows(table, path)
        return {}, [f"{path}: has none of the study's concepts, only: {', '.join(list(keys)[:5])}."]
    table, notices = matcher.match_rows(table[table["key"].notna()], path)
    if complete:
        lost = " If those photos were renamed, `labels_complete` now counts them as absent."
        notices = [notice + lost for notice in notices]
    _refuse_contradictions(table, path)
    labels = {}
    for key, rows in table.groupby("key"):
        present, absent, unsure = (
            set(rows["image"][rows["state"] == state]) for state in (PRESENT, ABSENT, NOT_JUDGED)
        )
        unsure -= present | absent
        labels[str(key)] = HumanLabels(sorted(present), sorted(absent), sorted(unsure), complete)
    return labels, notices + near_misses(keys, concepts, path)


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


def refuse_positives_only(table: pd.DataFrame, path: Path) -> None:
    """Stop where silence about a photo could mean either of two things."""
    if len(table) and (table["state"] == PRESENT).all():
        raise StudyError(
            f"{path}: lists only positives, so it is unclear what an unlisted photo means. "
            "If you looked at every photo, set `labels_complete: true` (or name the folders that "
            "you looked at), and unlisted photos count as absent. If not, set "
            "`labels_complete: false`, and they count as not judged."
        )


def _states(cells: "pd.Series[str]", path: Path) -> "pd.Series[int]":
    states = _states_or_nan(cells)
    if len(odd := cells[states.isna()]):
        raise StudyError(
            f"{path}, row {odd.index[0]}: '{cells.name}' is '{odd.iloc[0]}'. "
            "Use 1 or 0, yes or no, true or false, or unsure."
        )
    return states.astype(int)


def _states_or_nan(cells: "pd.Series[str]") -> "pd.Series[float]":
    def state(cell: str) -> float:
        with suppress(ValueError):
            cell = f"{float(cell.replace(',', '.')):g}"
        return _STATES.get(cell.lower(), float("nan"))

    return cells.map({cell: state(cell) for cell in cells.unique()}).astype(float)


def _answer_columns(
    table: pd.DataFrame, known: Collection[str] = ()
) -> dict[str, "pd.Series[str]"]:
    """The filled cells of each column that is a known concept's, or holds mostly answers."""
    others = table.drop(columns=["image", "concept"], errors="ignore")
    filled = {str(name): cells[~cells.str.lower().isin(_BLANKS)] for name, cells in others.items()}
    return {
        name: cells
        for name, cells in filled.items()
        if name_key(name) in known or _states_or_nan(cells).notna().mean() >= 0.5
    }


def _from_columns(table: pd.DataFrame, path: Path, concepts: Sequence[Concept]) -> pd.DataFrame:
    """An empty cell says nothing, like a photo that long form does not list."""
    columns = _answer_columns(table, {key for concept in concepts for key in concept.label_keys})
    if not columns or "present" in table:
        raise StudyError(
            f"{path}: needs a column 'concept', or one column a concept filled with 1 or 0, "
            f"but has: {', '.join(table.columns):.120}"
        )
    return pd.concat(
        table.loc[cells.index, ["image"]].assign(concept=name, state=_states(cells, path))
        for name, cells in columns.items()
    )


def _refuse_unnamed_answers(table: pd.DataFrame, path: Path) -> None:
    """Ignoring a column of answers would turn every no into a yes."""
    for name, cells in _answer_columns(table).items():
        if (_states_or_nan(cells) == ABSENT).any():
            raise StudyError(
                f"{path}: the column '{name}' looks like answers. If it says whether the concept "
                "is in the photo, call it 'present'. If it is itself a concept, remove the column "
                "of concepts, labels or categories. Otherwise add a column 'present' of ones."
            )
    photos, concepts = table["image"].nunique(), table["concept"].nunique()
    is_a_grid = min(photos, concepts) > 1 and len(table) == photos * concepts
    others = table.drop(columns=["image", "concept"]).nunique()
    if is_a_grid and len(choices := others.index[others.between(2, 4)]):
        raise StudyError(
            f"{path}: lists every concept for every photo. If the column '{choices[0]}' says which "
            "are there, call it 'present' and fill it with 1 or 0. If all are, remove that column."
        )


def _refuse_further_concept_columns(table: pd.DataFrame, path: Path) -> None:
    for name in table.columns:
        if re.fullmatch(r"(concept|label|class|category)[\s_.-]*\d+", name, re.IGNORECASE):
            raise StudyError(
                f"{path}: the column '{name}' would be ignored. Give each concept its own row, "
                "or list them in one cell: dog; beach"
            )


def _one_concept_a_row(table: pd.DataFrame, known: Collection[str]) -> pd.DataFrame:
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
    judged = table[table["state"] != NOT_JUDGED].drop_duplicates(["image", "key", "state"])
    clashing = judged[judged.duplicated(["image", "key"], keep=False)]
    if len(clashing):
        first = clashing.iloc[0]
        rows = clashing.index[
            (clashing["image"] == first["image"]) & (clashing["key"] == first["key"])
        ]
        raise StudyError(
            f"{path}, rows {rows[0]} and {rows[1]}: '{first['concept']}' is both present and "
            f"absent in '{first['image']}'. Remove one "
            f"(contradictions in all: {len(clashing) // 2})."
        )
