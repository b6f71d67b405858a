"""The one rule of staleness."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.cache import Cache, digest
from search_or_label.settings.concepts import Concept


def stored_value(folder, inputs, computed):
    """What a new process gets, which would compute the value `computed`."""
    arrays = Cache(folder).stored("models/dog", inputs, lambda: {"value": np.full(500, computed)})
    assert list(arrays) == ["value"]
    (value,) = set(arrays["value"].tolist())
    return value


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz"))))
def test_a_result_is_computed_again_exactly_when_its_digest_changes(requests):
    cache, computed = Cache(), {"a": [], "b": []}
    for name, inputs in requests:

        def compute(name=name, inputs=inputs):
            computed[name].append(inputs)
            return name + inputs

        assert cache.get(name, inputs, compute) == name + inputs
        assert (cache.peek(name, inputs), cache.peek(name, "other")) == (name + inputs, None)
    for name in computed:
        asked = [inputs for wanted, inputs in requests if wanted == name]
        assert computed[name] == [inputs for inputs, _ in groupby(asked)]


def test_threads_that_want_one_result_compute_it_once():
    cache, together = Cache(), threading.Barrier(4)

    def slowly():
        threading.Event().wait(0.05)
        return object()

    def ask(_):
        together.wait()
        return cache.get("name", "inputs", slowly)

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(ask, range(4)))) == 1


def test_a_failure_is_not_remembered():
    cache = Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get("name", "inputs", lambda: 1 / 0)
    assert cache.get("name", "inputs", lambda: 1) == 1


def test_a_stored_result_serves_other_processes_until_its_digest_changes(tmp_path):
    assert stored_value(tmp_path, "x", computed=1) == 1
    assert stored_value(tmp_path, "x", computed=2) == 1
    assert stored_value(tmp_path, "y", computed=3) == 3
    assert stored_value(tmp_path, "y", computed=4) == 3


def without_the_signature(content, signature):
    assert signature in content
    return content.replace(signature, bytes(len(signature)))


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "another kind": lambda content: b"text" * 999,
    "broken index": lambda content: without_the_signature(content, b"TREE"),
    "broken texts": lambda content: without_the_signature(content, b"GCOL"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_made_again(tmp_path, damage):
    stored_value(tmp_path, "x", computed=1)
    path = tmp_path / "models/dog.h5"
    path.write_bytes(damage(path.read_bytes()))
    assert stored_value(tmp_path, "x", computed=2) == 2
    assert stored_value(tmp_path, "x", computed=3) == 2


def test_a_file_from_another_program_is_made_again(tmp_path):
    (tmp_path / "models").mkdir()
    h5py.File(tmp_path / "models/dog.h5", "w").close()
    assert stored_value(tmp_path, "x", computed=1) == 1


def test_a_folder_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "models").touch()
    assert stored_value(tmp_path, "x", computed=1) == 1
    assert stored_value(tmp_path, "x", computed=2) == 2


def test_a_digest_tells_contents_apart_and_ignores_how_they_are_held():
    contents = [
        *(np.zeros(4, np.int32), np.zeros(4, np.float32), np.zeros((2, 2), np.int32)),
        *(np.array(["a", "b"], dtype=object), np.array(["ab", ""], dtype=object)),
        *(pd.DataFrame({"state": [0, 1]}), pd.DataFrame({"state": [1, 0]})),
        *(Concept(name="dog"), Concept(name="dog", tags=["puppy"]), 1, "1", None),
    ]
    assert len(set(map(digest, contents))) == len(contents)
    assert digest(np.arange(6)[::2]) == digest(np.array([0, 2, 4]))
    assert digest({"b", "a"}) == digest(frozenset("ab"))
