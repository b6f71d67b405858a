"""Open Images' CSV. What it does not list is not judged, and a machine's rows are no labels."""

import csv
from collections import defaultdict
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import read_text
from search_or_label.formats.records import Review
from search_or_label.formats.tables import read_table


def read_rows(path: Path, classes: Path | None) -> list[Review]:
    table = read_table(path, ["imageid", "labelname", "confidence"], ["source"])
    if "source" in table:
        table = table[table["source"].str.lower() != "machine"]
    confidence = pd.to_numeric(table["confidence"].str.replace(",", "."), errors="coerce")
    if len(odd := table["confidence"][~confidence.isin([0, 1])]):
        raise StudyError(
            f"Row {odd.index[0]}: a person's Confidence is 1 or 0, not '{odd.iloc[0]}'."
        )
    names = _class_names(classes or next(path.parent.glob("*class-descriptions*.csv"), None))
    if not names and table["labelname"].str.startswith("/m/").any():
        raise StudyError("Its labels are ids. Give the class descriptions with --classes FILE.")
    marked: dict[str, dict[float, set[str]]] = defaultdict(lambda: defaultdict(set))
    for image, label, value in zip(table["imageid"], table["labelname"], confidence, strict=True):
        marked[image][value].add(names.get(label, label))
    offered = {names.get(label, label) for label in table["labelname"].unique()}
    return [Review(image, by_value[1], by_value[0], offered) for image, by_value in marked.items()]


def _class_names(path: Path | None) -> dict[str, str]:
    """The name of each class id. A header in the file does no harm as one more entry."""
    rows = csv.reader(read_text(path).splitlines() if path else ())
    return {row[0].strip(): row[1].strip() for row in rows if len(row) > 1}
