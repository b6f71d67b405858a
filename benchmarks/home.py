"""How soon home shows 2,000 concepts, as a tree and as a flat list, in headless Chromium.

The photos and their labels are synthetic. The page's work depends only on the number of concepts.

Usage: python -m benchmarks.home
"""

import shutil
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.coco_study import WORK
from tests.workbench.browser import LAPTOP
from tests.workbench.studies import Study

CONCEPTS, FOUND, LOADS = 2000, 200, 5

# A frame's callback runs before its paint, so the time is taken in the task that follows it.
NOTE_PAINTS = """
window.painted = {};
new MutationObserver(() => {
  for (const [what, selector] of [["names", ".tree .line"], ["counts", ".overview .cards"]]) {
    if (what in painted || !document.querySelector(selector)) continue;
    painted[what] = null;
    requestAnimationFrame(() => setTimeout(() => { painted[what] = performance.now() / 1000; }));
  }
}).observe(document, { childList: true, subtree: true });
"""


def long_study(is_nested):
    """Each concept that is found has two labelled photos."""
    folder = WORK / "home"
    shutil.rmtree(folder, ignore_errors=True)
    study, names = Study.draw(folder), [f"term {n}" for n in range(CONCEPTS)]
    concepts = [
        {"name": name, "path": [f"field {n % 20}", f"group {n % 140}", name] if is_nested else []}
        for n, name in enumerate(names)
    ]
    rows = [f"{n % 60 + k:04}.jpg,{names[n]},1" for n in range(FOUND) for k in (0, 60)]
    (folder / "said.csv").write_text("\n".join(["image,concept,present", *rows]))
    study.configure(concepts=concepts, labels="said.csv", labels_complete=False)
    return study


def load(browser, client):
    """The seconds from the navigation's start to the paint of the names, and of their counts."""
    with browser.new_context(**LAPTOP) as context:
        context.add_init_script(NOTE_PAINTS)
        page = context.new_page()
        page.goto(f"{client.address}#view=home")
        page.locator(".overview .cards").wait_for(timeout=600_000)
        while not all((painted := page.evaluate("painted")).values()):
            page.wait_for_timeout(50)
        return painted["names"], painted["counts"]


def main():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for shape, is_nested in (("tree", True), ("flat list", False)):
            with long_study(is_nested).command() as (_, client):
                names, counts = load(browser, client)
                print(f"{shape}, a new server: names after {names:.2f} s, counts {counts:.2f} s")
                warm = [load(browser, client)[1] for _ in range(LOADS)]
                print(f"{shape}, a warm one: median {median(warm):.2f} s, most {max(warm):.2f} s")


if __name__ == "__main__":
    main()
