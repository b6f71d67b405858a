"""The manual, the demo's config and the rules have not drifted from the code."""

import ast
import re
from pathlib import Path
from typing import get_args

import pytest
import yaml

from docs import write_reference
from search_or_label.settings.base import Section
from search_or_label.settings.concepts import Concept
from search_or_label.settings.loading import load_config
from search_or_label.settings.study import StudyConfig
from search_or_label.settings.web import FlickrCollection
from search_or_label.workflow.launching.job import find_step

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), ROOT / "results/README.md", *ROOT.glob("docs/**/*.md")])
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


def test_the_generated_pages_are_current():
    for path, text in write_reference.pages().items():
        assert path.read_text(encoding="utf-8") == text, "run docs/write_reference.py"


def sections(page, level="##"):
    """The text of a reference page under each of its headings."""
    text = (write_reference.REFERENCE / page).read_text(encoding="utf-8")
    _, *parts = re.split(rf"^{level} (.*)", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def groups_in(annotation):
    """Yield every group of settings that a type can hold, at any depth."""
    parts = get_args(annotation)
    if not parts and isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
        parts = [field.annotation for field in annotation.model_fields.values()]
    for part in parts:
        yield from groups_in(part)


def test_no_setting_is_missing():
    text = "".join(sections("settings.md").values())
    rows = re.findall(r"^\| `([\w.]+)` \|", text, flags=re.MULTILINE)
    named = {name for row in rows for name in row.split(".")}
    groups = set(groups_in(StudyConfig))
    assert groups >= {Concept, FlickrCollection}
    assert {name for group in groups for name in group.model_fields} <= named


def test_no_command_or_flag_is_missing():
    described = sections("commands.md")
    described["open"] += described["label"]
    for command, parser in write_reference.command_parsers().items():
        flags = {flag for action in parser._actions for flag in action.option_strings}
        named = re.findall(r"^\| `(--[\w-]+)", described[command], flags=re.MULTILINE)
        assert set(named) == flags - {"-h", "--help", "--config"}


def test_no_route_is_missing():
    assert sections("routes.md", "###").keys() == write_reference.route_inputs().keys()


def test_no_field_of_a_reply_is_missing():
    workbench = ROOT / "src/search_or_label/workbench"
    fields = {
        key.value
        for path in [workbench / "replies.py", *workbench.glob("routes_*.py")]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Dict)
        for key in node.keys
        if isinstance(key, ast.Constant) and key.value.islower()  # Headers have capitals.
    }
    named = re.findall(r"`(\w+)`", "".join(sections("routes.md").values()))
    assert fields - set(named) == set(), "describe them in docs/routes.yaml"


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def links(page):
    """Yield the file and the anchor of each link within the repository."""
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / (target or page.name)).resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for linked, anchor in links(page):
        assert linked.exists()
        if anchor:
            text = linked.read_text(encoding="utf-8").lower()
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert [page_name(page) for page in PAGES if page.resolve() not in linked] == ["README.md"]


def test_every_rule_with_a_step_declares_what_it_needs():
    text = "".join(path.read_text() for path in ROOT.glob("rules/*.smk"))
    rules = [rule for rule in re.split(r"^rule ", text, flags=re.MULTILINE)[1:] if "shell:" in rule]
    assert rules
    for rule in rules:
        name = rule.partition(":")[0]
        assert callable(find_step(name))
        assert f'step("{name}"' in rule
        assert all(need in rule for need in ("threads:", "mem_mb=", "runtime=")), name
