"""What `precision: auto` settles on, and that a study keeps it."""

from pathlib import Path

import pytest

from search_or_label.errors import StudyError
from search_or_label.features import hardware
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.weights import precision_and_size
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.settings.inputs import Space
from tests.features.models import cached_model
from tests.features.pictures import textured

AMX = "avx2 avx512bw avx512_vnni avx512_bf16 amx_int8"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def set_up(flags, device="cpu"):
        (tmp_path / "cpuinfo").write_text(f"flags : fpu {flags}")
        monkeypatch.setattr(hardware, "_PROCESSOR", tmp_path / "cpuinfo")
        monkeypatch.setattr(hardware, "_best_device", lambda: device)

    monkeypatch.setattr(hardware, "find_spec", lambda _: True)
    monkeypatch.setattr("search_or_label.features.spaces.find_spec", lambda _: True)
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    return set_up


@pytest.mark.parametrize(
    ("flags", "device", "settings", "settled"),
    [
        (AMX, "cpu", {"name": "dinov2"}, ("int8", None)),
        ("avx2 avx_vnni", "cpu", {"name": "siglip"}, ("int8", None)),
        (AMX, "cpu", {"name": "dinov2", "model": "my/own"}, ("bfloat16", None)),
        (AMX, "mps", {"name": "dinov2"}, ("float32", None)),
        ("avx2", "cpu", {"name": "dinov2"}, ("float32", 168)),
        ("asimd asimddp", "cpu", {"name": "siglip"}, ("float32", None)),
        ("avx2", "cpu", {"name": "dinov2", "size": 224}, ("float32", 224)),
        ("avx2", "cpu", {"name": "dinov2", "precision": "float32"}, ("float32", None)),
    ],
)
def test_auto_takes_the_fastest_that_the_machine_has(machine, flags, device, settings, settled):
    machine(flags, device)
    assert precision_and_size(Space(**settings)) == settled


def test_a_gpu_that_pytorch_cannot_use_counts_for_nothing(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(hardware.shutil, "which", lambda _: "/usr/bin/nvidia-smi")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for has_mps, device in ((False, "cpu"), (True, "mps")):
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda answer=has_mps: answer)
        assert hardware._best_device.__wrapped__() == device


def test_a_study_with_features_keeps_its_precision_until_another_is_named(machine, plan):
    def settled(**settings):
        plan(spaces=[{"name": "dinov2", **settings}])
        stored = read_json(Layout().space_plan("dinov2"))
        return stored["precision"], stored["size"]

    machine("avx2")
    assert settled() == ("float32", 168)
    write_json(Layout().features("dinov2", "00000"), [])
    machine(AMX)
    assert settled() == ("float32", 168)
    assert settled(precision="int8") == ("int8", None)


@pytest.mark.parametrize(("config", "stays"), [({}, True), ({"num_register_tokens": 4}, False)])
def test_features_that_an_earlier_release_got_wrong_are_made_again(machine, plan, config, stays):
    write_json(Layout().root / "model/config.json", config)
    write_json(Layout().root / "model/preprocessor_config.json", {"size": 224})

    def planned():
        """The photos are embedded again whenever this changes."""
        plan(spaces=[{"name": "dinov2", "model": "model"}])
        return read_json(Layout().space_plan("dinov2"))

    earlier = planned()
    write_json(Layout().weights("dinov2"), {"folder": "model"})
    upgraded = planned()
    assert (upgraded == earlier) == stays
    write_json(Layout().weights("dinov2"), {"folder": "model", "reading": {}})
    assert planned() == upgraded, "they are made again only once"


def test_the_device_overrules_a_gpu_and_changes_no_features(machine, plan):
    def settled(device):
        plan(spaces=["dinov2"], device=device)
        return read_json(Layout().space_plan("dinov2"))

    machine(AMX, "mps")
    assert settled("CPU")["precision"] == "int8"
    on_the_gpu = settled("auto")
    write_json(Layout().features("dinov2", "00000"), [])
    assert settled("cpu") == on_the_gpu
    assert on_the_gpu["precision"] == "float32"


def test_a_gpu_that_is_missing_or_full_is_explained_with_the_setting(monkeypatch):
    torch = pytest.importorskip("torch")
    folder = Path(cached_model("dinov2"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(StudyError, match=r"no cuda device.*`device: cpu`"):
        open_embedder(folder, "float32", None, "cuda")

    def run_out(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(hardware, "_best_device", lambda: "cuda")
    embedder = open_embedder(folder, "float32", None, "cpu")
    monkeypatch.setattr("search_or_label.features.embedding.ImageTower.forward", run_out)
    with pytest.raises(StudyError, match=r"run out of memory.*`device: cpu`"):
        embedder.embed_photos([textured(0)])
