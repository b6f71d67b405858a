import numpy as np

from search_or_label.models import tuned
from search_or_label.models.evidence import Evidence, SpaceView, WebImages
from search_or_label.papers.kennedy.predictors import paper_predictors


def agreement_with(web_shift):
    """One embedding, in which a tenth of the photos lie along the diagonal."""
    rng = np.random.default_rng(0)

    def draw(count, shift):
        features = (rng.normal(size=(count, 30)) + shift).astype(np.float32)
        return WebImages(features, rng.integers(2**64, size=count, dtype=np.uint64))

    photos = draw(300, (np.arange(300) < 30)[:, None] * 1.5)
    view = SpaceView(photos.features, draw(40, web_shift), draw(40, 0))
    evidence = Evidence.blank(photos.keys)
    scores = tuned.train(view, evidence)
    return paper_predictors({"embedding": view}, [scores], evidence, None, 100)


def test_a_search_that_found_the_concept_agrees_with_itself_more():
    found, missed = agreement_with(1.5), agreement_with(0)
    for predictor in ("overlap", "pearson", "adr"):
        assert missed[predictor] < found[predictor] < 1
