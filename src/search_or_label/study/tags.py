"""Rough tags: free, and neither complete nor always right."""

from collections.abc import Sequence
from pathlib import Path

from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.tables import read_table


def read_tagged(
    path: Path, concepts: Sequence[Concept], matcher: PhotoMatcher
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the sorted ids of the photos tagged with each concept, by its key, and notices."""
    table = read_table(path, ["image", "tag"])
    table, notices = matcher.match_rows(table[table["tag"] != ""], path)
    tags = table["tag"].map({tag: name_key(tag) for tag in table["tag"].unique()})
    relevant = tags.isin(set().union(*(concept.tag_keys for concept in concepts)))
    images = {tag: set(rows) for tag, rows in table["image"][relevant].groupby(tags[relevant])}
    tagged = {
        concept.key: sorted(set().union(*(images.get(tag, ()) for tag in concept.tag_keys)))
        for concept in concepts
    }
    if len(table) and not relevant.any():
        notices.append(
            f"{path}: no tag stands for any concept. The table needs one tag a row, such as "
            f"'{concepts[0].name}', and has '{table['tag'].iloc[0]}'."
        )
    return tagged, notices
