"""Compute the paper's predictors for one concept."""

from dataclasses import replace
from pathlib import Path

from search_or_label.files import read_json, write_json
from search_or_label.gain.predictors import paper_predictors
from search_or_label.models import paper
from search_or_label.models.evidence import Evidence
from search_or_label.steps.inputs import Catalogue, read_view
from search_or_label.steps.score_files import read_space_scores, space_names
from search_or_label.study import layout


def run(concept: str, web_listing: str | None = None) -> None:
    catalogue = Catalogue.read()
    predictors = paper_predictors(
        views={space: read_view(catalogue, concept, space) for space in space_names()},
        scores=read_space_scores(concept),
        evidence=replace(Evidence.blank(catalogue.keys), tagged=catalogue.tagged(concept)),
        # It only trains the stand-ins for missing spaces, where another learner would cost more.
        learner=paper,
        web_hits=read_json(Path(web_listing))["hits"] if web_listing else None,
        depth=read_json(layout.setting("agreement_depth")),
    )
    write_json(layout.concept_predictors(concept), predictors)
