"""Accessibility, as far as axe-core can judge it."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.workbench.browser import LAPTOP, PHONE, opened

AXE = Path(sys.prefix, "axe/node_modules/axe-core/axe.min.js")
SERIOUS_FINDINGS = """async () => (await axe.run()).violations
    .filter(({impact}) => ['serious', 'critical'].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""

VIEWS = {
    "count&query=sun&by=folder": ".count table",
    "home": ".finds .open",
    "concept&name=sun": ".denied",
    "search&where=sun and not towr": "#mistake pre",
    "search&where=sun": ".terms button",
    "history": ".undone",
    "label": ".chips",
    "label&concept=sun": ".tile",
    "label&review=sun": ".badge:text('Review')",
}
DIALOGS = {
    "photo": ("concept&name=sun", ".photo .open"),
    "edit": ("concept&name=sun", "text=Edit"),
    "removal": ("concept&name=sun", "text=Remove"),
    "choice": ("search", ".filters >> text=Concept"),
    "days": ("search", ".filters >> text=Date"),
    "audit": ("home", ".heading >> text=Audit"),
    "export": ("home", ".heading >> text=Export"),
    "review": ("home", "#go-review"),
    "progress": ("home", "#go-progress"),
    "help": ("home", "#go-help"),
    "welcome": ("home", "#person"),
    "zoom": ("label", ".tag img"),
}


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_axe_finds_nothing_serious_in_any_view(browser, trained, device):
    if not AXE.exists():
        pytest.skip("needs axe-core, which `make test` installs")
    findings = set()

    def show(view):
        tab.evaluate(f"location.hash = 'view={view}'")
        tab.locator(VIEWS[view]).first.wait_for()
        if view.startswith("label"):
            expect(tab.locator("#stage")).to_have_attribute("aria-busy", "false")

    def check(what):
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            findings.update(f"{what}, {scheme}: {own}" for own in tab.evaluate(SERIOUS_FINDINGS))

    with trained.serve("tag") as client, opened(browser, client, device=device, view="home") as tab:
        tab.evaluate(AXE.read_text())
        first, second, *_, last = client.read("tags", concept="sun")["images"]
        for image in (first, second):
            client.write("labels", annotator="ann", concept="sun", absent=[image])
        client.write("actions/latest/undo", annotator="ann")
        client.write("labels", annotator="bob", concept="sun", present=[first, last])
        for view in VIEWS:
            if view.startswith("concept"):
                tab.evaluate(f"location.hash = 'view={view}'")
                tab.get_by_label("Does not show sun").nth(1).click()
            show(view)
            check(view)
        show("search&where=sun")
        tab.get_by_role("checkbox", name="Select").first.click()
        check("a selection")
        tab.press("Escape")
        for dialog, (view, opener) in DIALOGS.items():
            tab.evaluate(f"location.hash = 'view={view}'")
            tab.locator(opener).first.click()
            expect(tab.locator(f"#{dialog}")).to_be_visible()
            check(dialog)
            tab.press("Escape")
            expect(tab.locator("body")).not_to_be_focused()
    assert not findings, "\n".join(sorted(findings))
