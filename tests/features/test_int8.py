"""The int8 runtime, with the real dinov2 at a small size."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from search_or_label.demo.study import draw_study
from search_or_label.features import hardware
from search_or_label.features.decoding import decode
from search_or_label.features.embedder import pooled
from search_or_label.features.runtimes import load_embedder, open_embedder
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.embeddings import fetch_weights
from tests.features.models import cached_model
from tests.features.pictures import textured
from tests.workbench.studies import eventually, served

pytestmark = pytest.mark.skipif(not find_spec("openvino"), reason="needs OpenVINO: run `make deep`")

SIZE = 84
CONVERT = f"""
import pathlib, sys
seen = []
watched = ("socket.connect", "socket.getaddrinfo", "os.fork")
sys.addaudithook(lambda event, _: event in watched and seen.append(event))
from search_or_label.features.int8 import convert_once
convert_once(pathlib.Path(sys.argv[1]), {SIZE})
print(seen, [name for name, own in sys.modules.items() if own and "openvino_telemetry" in name])
"""


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    """The model's folder, the home that its conversion had, and what that said."""
    folder, home = Path(cached_model("dinov2")).resolve(), tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("HF_HUB_CACHE", str(folder.parents[2]))
        # Either variable would turn the telemetry off by itself.
        own = {k: v for k, v in os.environ.items() if k not in {"CI", "TF_BUILD"}} | {"HOME": home}
        yield (
            folder,
            home,
            subprocess.check_output([sys.executable, "-c", CONVERT, folder], env=own),
        )


def test_the_conversion_sends_nothing_and_leaves_no_telemetry_behind(converted):
    _, home, said = converted
    assert said.strip() == b"[] []"
    assert not (home / "intel").exists()


def test_int8_gives_nearly_the_vectors_of_float32(converted, study_data):
    photos = [decode(path) for path in sorted((study_data / "coco/photos").iterdir())[:12]]
    exact, rounded = (
        open_embedder(converted[0], p, SIZE).embed_photos(photos) for p in ("float32", "int8")
    )
    assert 0.985 < (exact * rounded).sum(axis=1).mean() < 0.99999


def test_siglips_regions_survive_the_conversion(tmp_path):
    from transformers import AutoModel, SiglipConfig

    from search_or_label.features.quantization import openvino, traced_model

    shape = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = SiglipConfig(
        text_config=shape | {"vocab_size": 8}, vision_config=shape | {"image_size": 112}
    )
    AutoModel.from_config(config).save_pretrained(tmp_path)
    write_json(tmp_path / "preprocessor_config.json", {"size": 112})
    photo, exact = textured(0, 112, 112), {"INFERENCE_PRECISION_HINT": "f32"}
    traced = openvino.Core().compile_model(traced_model(tmp_path, None), "CPU", exact)(photo[None])[
        0
    ]
    (expected,) = open_embedder(tmp_path, "float32", None).each_embedding([photo])
    assert len(expected) == 26
    np.testing.assert_allclose(pooled(traced, are_tokens=False)[0], expected, atol=1e-3)


def test_a_vector_depends_on_no_other_photo(converted):
    embedder, photos = open_embedder(converted[0], "int8", SIZE), [textured(n) for n in range(9)]
    alone = [open_embedder(converted[0], "int8", SIZE).embed_photos([photos[n]])[0] for n in (8, 3)]
    np.testing.assert_allclose(embedder.embed_photos(photos)[[8, 3]], alone, atol=1e-6)


def test_open_serves_a_fair_sample_before_the_rest(converted, tmp_path):
    draw_study(tmp_path, photos=900, web_images=0)
    space = {"name": "dinov2", "precision": "int8", "size": SIZE}
    (tmp_path / "study.yaml").write_text(f"photos: photos\nshard_size: 300\nspaces: [{space}]")
    with served(tmp_path, set(), subcommand="open") as (_, client):
        early = eventually(lambda: client.read("study"), lambda study: study["ready"])
        images = client.read("photos", limit=900)["images"]
        assert (early["photos"], early["photos_to_come"]) == (250, 650)
        assert np.histogram([int(image[:4]) for image in images], 3, (0, 900))[0].min() > 60
        client.write("concepts", name="sun", examples=images[:2])
        client.answer(task := client.task(concept="sun"), task["images"][:1])
        eventually(lambda: client.read("study")["photos"] == 900)
        assert task["images"][0] in client.read("tags", concept="sun")["images"]
        assert client.read("run")["failure"] is None


def test_without_openvino_float32_stands_in_and_the_study_keeps_its_plan(
    converted, plan, monkeypatch
):
    space = {"name": "dinov2", "model": str(converted[0]), "precision": "int8", "size": SIZE}
    plan(spaces=[space])
    planned = Layout().space_plan("dinov2").read_text()
    rounded = open_embedder(converted[0], "int8", SIZE).embed_photos([textured(0)])

    monkeypatch.setattr(hardware, "has_openvino", lambda: False)
    monkeypatch.setitem(sys.modules, "openvino", None)
    config = plan(spaces=[space]).config
    assert "float32" in make_plan(Layout(), config).warnings[0]
    assert Layout().space_plan("dinov2").read_text() == planned
    fetch_weights(Layout(), "dinov2")
    embedder = load_embedder(read_json(Layout().weights("dinov2")), Path())
    assert 0.95 < (embedder.embed_photos([textured(0)]) * rounded).sum() < 0.99999
