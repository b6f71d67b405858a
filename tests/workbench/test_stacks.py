"""Tasks about bursts, and a stack in the labelling grid."""

import numpy as np
import pytest
from playwright.sync_api import expect

from search_or_label import hdf5
from tests.workbench.browser import LAPTOP, TABLET, opened
from tests.workbench.studies import PHOTOS

SIZE = 10


@pytest.fixture
def bursts(study):
    """Whatever they show, every ten photos in a row are a burst."""
    catalogue = hdf5.read_arrays(study.layout.catalogue)
    firsts = np.arange(PHOTOS) // SIZE * SIZE
    changed = {"bursts": firsts, "keys": catalogue["keys"][firsts]}
    hdf5.write_arrays(study.layout.catalogue, catalogue | changed)
    return study


@pytest.mark.parametrize("query", [{"concept": "sun"}, {"kind": "machine"}])
def test_a_page_has_each_stack_once(bursts, query):
    with bursts.serve() as client:
        task = client.task(**query)
        assert [len(task["stacks"][image]) for image in task["images"]] == [SIZE] * 12
        client.answer(task, present=task["images"][:1])
        assert client.task(**query)["concept"] != task["concept"]
        if task["purpose"] == "model":
            assert sum(bursts.labels("sun").values()) == SIZE
            assert sorted(client.task(review="sun")["images"]) == sorted(task["images"])


@pytest.mark.parametrize("method", ["browse", "hybrid"])
def test_complete_labels_end_though_a_bursts_first_is_corrected_on_the_way(bursts, method):
    firsts = bursts.snapshot().library.images[::SIZE].tolist()
    with bursts.serve(method) as client:
        client.answer(client.task())
        for concept in ("sun", "tower"):
            client.write("labels", annotator="ann", concept=concept, present=firsts)
        assert len(client.work(most=50)) <= 2 * len(firsts)
        assert client.task()["reason"] == "finished"


@pytest.mark.parametrize("device", [LAPTOP, TABLET], ids=["keys", "touch"])
def test_an_open_stack_takes_answers_for_single_shots(browser, bursts, device):
    with (
        bursts.serve() as client,
        opened(browser, client, device=device, view="label&concept=sun") as tab,
    ):
        tile, shots = tab.tiles.first, tab.locator(".open-stack .tile")
        expect(tile.locator(".shot-count")).to_have_text(str(SIZE))
        expect(tab.locator("#stage")).to_have_attribute("aria-busy", "false")
        stack = client.task(concept="sun")["stacks"][tab.images[0]]
        if device is LAPTOP:
            tab.press(" ", "s", "ArrowRight", " ", "Enter")
        else:
            tile.tap()
            tile.locator(".shot-count").tap()
            shots.nth(1).tap()
            tab.get_by_role("button", name="Done").tap()
        expect(tile.locator(".shot-count")).to_have_text(f"{SIZE - 1} of {SIZE}")
        tab.submit()
    assert {image for image, label in bursts.labels("sun").items() if label} == set(stack) - {
        stack[1]
    }
