"""The page that goes to a client with the tags: the promise, and the audit behind it."""

import hashlib
from pathlib import Path

import numpy as np
from markupsafe import escape

from search_or_label.arrays import ABSENT, NOT_JUDGED
from search_or_label.quality.deliveries import Delivery
from search_or_label.quality.tags import Tags
from search_or_label.rendering import render


def render_statement(study: str, tags: Tags, delivery: Delivery, written: Path) -> str:
    """Describe one export and its audit alone. `written` is a file, or a folder of sidecars."""
    placed, verdicts = delivery.placed, delivery.placed.audit.verdicts
    rows = tags.table.assign(
        judged=placed.judged(len(tags)), wrong=placed.count(verdicts == ABSENT, len(tags))
    )
    return render(
        "statement",
        study=study,
        promise=delivery.promise,
        proof=tags.describe(delivery),
        record=placed.record,
        allows_for_borderline=placed.audit.allows_for_borderline,
        overview=tags.overview.all,
        photos=len(tags.keys) - placed.newer_photos,
        rows=rows.sort_values("tagged", ascending=False).to_dict("records"),
        judged=int(np.sum(verdicts != NOT_JUDGED)),
        wrong=int(np.sum(verdicts == ABSENT)),
        answers=placed.answers,
        most_missed=delivery.most_missed,
        auditors=placed.auditors.most_common(),
        file=written.name,
        checksum=written.is_file() and hashlib.sha256(written.read_bytes()).hexdigest(),
    )


def is_about(statement: Path, written: Path) -> bool:
    """Exports in two formats, such as tags.csv and tags.parquet, share a statement's name."""
    return f"<code>{escape(written.name)}</code>".encode() in statement.read_bytes()
