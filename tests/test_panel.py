"""The panel's quick form: parts of two real fields, through the product's own interface."""

import pytest

from benchmarks import panel
from benchmarks.fields import Field
from search_or_label.settings.inputs import SIGLIP_2

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def work(study_data, tmp_path_factory):
    hub = pytest.importorskip("huggingface_hub", reason="needs the deep extra: run `make deep`")
    if not isinstance(hub.try_to_load_from_cache(SIGLIP_2, "model.safetensors"), str):
        pytest.skip("needs the pretrained models: run `make models`")
    return tmp_path_factory.mktemp("panel")


def test_names_examples_and_corrections_on_monuments(work):
    monuments = Field.open("monuments", photos=140, work=work)
    names = panel.names(monuments)
    assert names["F1"] > 0.8
    assert names["% tagged by absent names"] <= 0.2
    assert names["% tagged by fitting names"] >= 80
    assert panel.f1_from_examples(monuments, panel.MEANINGLESS) > 0.8
    leads = panel.leads_of_corrections(monuments, in_order=False, sends_seen=False)
    # A monument has about four photos here, so one of them is 0.14 of its F1.
    assert leads.min() >= -0.15
    assert leads.mean() >= -0.02


def test_answers_overrule_useless_names_on_steel(work):
    found = panel.pages(Field.open("steel", photos=100, work=work))
    # The budget leaves one of the six concepts with a single page, and which one moves F1 by 0.03.
    assert found["F1"] >= found["F1, baseline"] - 0.05
    assert found["error"] <= 0.08
