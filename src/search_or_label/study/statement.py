"""The page that goes to a client with the tags: the promise, and the audit behind it."""

import hashlib
from collections import Counter
from pathlib import Path

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED
from search_or_label.layout import Layout
from search_or_label.project.audits import Delivery
from search_or_label.project.tagging import Tagging
from search_or_label.quality.overview import Overview
from search_or_label.report.page import render


def render_statement(layout: Layout, tagging: Tagging, delivery: Delivery, written: Path) -> str:
    """`written` is the export: a file, or a folder of sidecars."""
    assessment, audit = tagging.assessment, delivery.audit
    scored, tags, judged = assessment.scored, audit.tags, audit.verdicts != NOT_JUDGED
    rows = assessment.table.assign(
        **{
            name: np.bincount(tags.concepts[own], minlength=len(scored.concepts))
            for name, own in (("judged", judged), ("wrong", audit.verdicts == ABSENT))
        }
    )
    unproved = [
        scored.concepts[tags.concepts[part[0]]].name
        for part, proof in zip(audit.parts, audit.proofs, strict=True)
        if audit.promise.each_concept and proof.outcome == "out_of_reach"
    ]
    auditors: Counter[str] = Counter()
    for votes in scored.votes:
        said = zip(votes.annotators, votes.purposes, strict=True)
        auditors.update(name for name, purpose in said if purpose == "audit")
    return render(
        "statement",
        study=layout.name,
        promise=delivery.promise,
        record=delivery.record,
        overview=Overview.of(assessment.table, assessment.prospects),
        photos=len(scored.seen),
        rows=rows.sort_values("tagged", ascending=False).to_dict("records"),
        unproved=unproved,
        auditors=auditors.most_common(),
        asked_again=sum(len(said) > 1 for said in audit.answers.values()),
        file=written.name,
        checksum=written.is_file() and hashlib.sha256(written.read_bytes()).hexdigest(),
    )
