"""What describes the settings and the rules has not drifted from them."""

import re
from pathlib import Path

import pytest
import yaml

from docs import write_settings
from search_or_label.settings.base import Section
from search_or_label.settings.loading import load_config
from search_or_label.workflow.launching.job import find_step

ROOT = Path(__file__).parents[1]
DEMO = yaml.safe_load((ROOT / "workflow_config.yaml").read_text())
DEMO_INPUTS = {
    "photos": {"source": "synthetic"},
    "concepts": DEMO["concepts"],
    "web": {"folder": "demo/web"},
    "tags": "demo/tags.csv",
    "labels": "demo/labels.csv",
    "labels_complete": True,
    "free_models": ["search"],
}


def unshown(section, shown):
    for name, value in section:
        if name not in shown:
            yield name
        elif isinstance(value, Section):
            yield from unshown(value, shown[name])


def test_the_demo_config_shows_every_setting_at_its_default():
    assert list(unshown(load_config(DEMO), DEMO)) == []
    assert load_config(DEMO).model_dump() == load_config(DEMO_INPUTS).model_dump()


def test_the_settings_page_is_current():
    assert write_settings.PAGE.read_text() == write_settings.page(), "run docs/write_settings.py"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_every_rule_with_a_step_declares_what_it_needs():
    text = "".join(path.read_text() for path in ROOT.glob("rules/*.smk"))
    rules = [rule for rule in re.split(r"^rule ", text, flags=re.MULTILINE)[1:] if "shell:" in rule]
    assert rules
    for rule in rules:
        name = rule.partition(":")[0]
        assert callable(find_step(name))
        assert f'step("{name}"' in rule
        assert all(need in rule for need in ("threads:", "mem_mb=", "runtime=")), name
