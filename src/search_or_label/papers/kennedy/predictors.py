"""The 19 predictors of Kennedy et al. None sees a label; one that cannot be computed is NaN."""

from collections.abc import Mapping, Sequence

import numpy as np

from search_or_label.arrays import Excerpt, Floats
from search_or_label.models import paper
from search_or_label.models.evidence import Evidence, Scores, SpaceView, WebImages
from search_or_label.models.kernel import row_blocks, squared_distances
from search_or_label.papers.kennedy.agreement import agreement
from search_or_label.ranking import average_precision
from search_or_label.sampling import sample

FREQUENCY = ("web_hits", "tag_count")
QUALITY = ("web_cv_ap", "overlap", "pearson", "spearman", "adr")
DISTANCE_STATISTICS = ("mean", "var", "max", "min")

MOST_TAGGED = 5000
"""Domain distances use a sample of this many tagged photos."""

_SLICES = 3


def category(predictor: str) -> str:
    """The predictor's family, as in the paper's Table 2."""
    if predictor in FREQUENCY:
        return "frequency"
    return "quality" if predictor in QUALITY else "domain"


def predictor_names(spaces: Sequence[str]) -> list[str]:
    distances = (f"{space}_distance_{name}" for space in spaces for name in DISTANCE_STATISTICS)
    return [*FREQUENCY, *QUALITY, *distances]


def paper_predictors(
    views: Mapping[str, SpaceView],
    scores: Sequence[Scores],
    evidence: Evidence,
    web_hits: int | None,
    depth: int,
) -> dict[str, float]:
    """Compute one concept's predictors from each space's view and the scores trained in it."""
    predictors = dict.fromkeys([*FREQUENCY, *QUALITY], np.nan)
    if web_hits is not None:
        predictors["web_hits"] = web_hits
    if evidence.tagged.any():
        predictors["tag_count"] = int(evidence.tagged.sum())
    if held_out := [space for space in scores if "web_held_out" in space]:
        fused = np.mean([space["web_held_out"] for space in held_out], axis=0)
        predictors["web_cv_ap"] = average_precision(held_out[0]["web_is_result"] == 1, fused)

    components = [space["search"] for space in scores if "search" in space]
    if len(components) == 1:
        view = next(view for view in views.values() if view.web is not None)
        components = sliced_search_scores(view, evidence)
    if components:
        predictors |= agreement(components, depth)

    tagged = sample(evidence.tagged, evidence.keys, MOST_TAGGED)
    for space, view in views.items():
        statistics = dict.fromkeys(DISTANCE_STATISTICS, np.nan)
        if view.web is not None and len(tagged):
            statistics = domain_distances(view.photos[tagged], view.web.features)
        predictors |= {f"{space}_distance_{name}": value for name, value in statistics.items()}
    return predictors


def domain_distances(tagged: Floats, web: Floats) -> dict[str, float]:
    """Summarise the distance from each tagged photo (n, d) to its nearest web image (m, d)."""
    tagged, web = tagged.astype(np.float64), web.astype(np.float64)
    blocks = row_blocks(len(tagged), len(web))
    nearest = np.concatenate([squared_distances(tagged[b], web).min(axis=1) for b in blocks])
    return {name: float(getattr(np, name)(np.sqrt(nearest))) for name in DISTANCE_STATISTICS}


def sliced_search_scores(view: SpaceView, evidence: Evidence) -> list[Floats]:
    """Search models on each third of one space's dimensions, to stand in for several spaces."""
    components = []
    for start in range(_SLICES):
        columns = slice(start, None, _SLICES)
        web, background = (
            images and WebImages(images.features[:, columns], images.keys)
            for images in (view.web, view.background)
        )
        sliced = SpaceView(
            Excerpt(view.photos, np.arange(len(view.photos)), columns), web, background
        )
        # Any other learner would cost more, for what is only a stand-in.
        components.append(paper.train_free(sliced, Evidence.blank(evidence.keys))["search"])
    return components
