"""The real pretrained models, on a few photos."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from search_or_label.errors import StudyError
from search_or_label.features.decoding import decode
from search_or_label.features.embedder import pool_patches, pooled
from search_or_label.features.runtimes import load_embedder, open_embedder
from search_or_label.features.weights import model_folder, picture_side
from search_or_label.files import write_json
from search_or_label.layout import Layout
from search_or_label.settings.inputs import DEFAULT_MODELS
from tests.features.models import cached_model
from tests.features.pictures import textured

layout = Layout()

pytest.importorskip("torch", reason="needs the deep extra: run `make deep`")


def load(space, precision="float32", size=None):
    folder = model_folder(cached_model(space), needs_text=space == "siglip")
    return open_embedder(folder, precision, size)


@pytest.fixture(scope="module")
def photos(study_data):
    """Three photos captioned as showing a cat, then three of an airplane."""
    tags = pd.read_csv(study_data / "coco/tags.csv")
    images = [
        image for tag in ("cat", "airplane") for image in tags["image"][tags["tag"] == tag][:3]
    ]
    return [decode(study_data / "coco/photos" / image) for image in images]


@pytest.mark.parametrize(("space", "size"), [("dinov2", None), ("dinov2", 168), ("siglip", 160)])
def test_a_photo_lies_nearest_to_its_own_kind(photos, space, size):
    vectors = load(space, size=size).embed_photos(photos)
    similarity = vectors @ vectors.T
    assert np.diag(similarity) == pytest.approx(1, abs=1e-5)
    np.fill_diagonal(similarity, -1)
    assert (similarity.argmax(axis=1) // 3).tolist() == [0, 0, 0, 1, 1, 1]


def test_siglip_finds_photos_by_a_name_alone(photos):
    siglip = load("siglip")
    scores = siglip.embed_photos(photos) @ siglip.embed_names(["Cat"])[0]
    assert scores[:3].min() > scores[3:].max()


def test_names_in_one_batch_get_the_vectors_that_they_get_singly():
    siglip, names = load("siglip"), ["cat", "a red stop sign at night", "犬"]
    singly = [siglip.embed_names([name])[0] for name in names]
    np.testing.assert_allclose(siglip.embed_names(names), singly, atol=1e-5)


def test_one_rare_patch_counts_nearly_as_much_as_many_common_ones():
    sky, kite = np.eye(2)
    [(like_sky, like_kite)] = pool_patches(np.stack([*[sky] * 99, kite])[None])
    # Ridge regression with a penalty of 1 gives n equal patches the weight n / (n + 1) in all.
    assert float(like_kite / like_sky) == pytest.approx((1 / 2) / (99 / 100), rel=1e-3)


def test_a_gpus_pooling_in_pytorch_is_that_of_numpy():
    import torch

    tokens = np.random.default_rng(0).normal(size=(3, 10, 8)).astype(np.float32)
    np.testing.assert_allclose(
        pooled(torch.tensor(tokens), True, torch), pooled(tokens, True), atol=1e-5
    )


def test_a_vector_does_not_depend_on_its_batch():
    dinov2, pictures = load("dinov2"), [textured(seed, 30 + seed, 50) for seed in range(9)]
    together = dinov2.embed_photos(pictures)
    np.testing.assert_allclose(dinov2.embed_photos(pictures[3:4])[0], together[3], atol=1e-5)


def test_any_size_sees_the_photo_to_its_edge():
    whole = textured(0, 69, 69)
    marked = whole.copy()
    marked[-8:] = 0
    first, second = load("dinov2", size=69).embed_photos([whole, marked])
    assert first @ second < 0.99


def test_a_cleared_cache_is_filled_with_the_same_revision(tmp_path, monkeypatch):

    asked, cached = [], cached_model("dinov2")
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda model, name, revision: asked.append((model, revision)) or cached + name,
    )
    monkeypatch.chdir(tmp_path)
    fetched = {"model": "me/mine", "precision": "float32", "folder": "snapshots/abc"}
    load_embedder(fetched, tmp_path)
    assert set(asked) == {("me/mine", "abc")}


def test_in_bfloat16_a_photo_has_the_same_vector_alone_as_among_others():
    embedder, photos = load("dinov2", "bfloat16"), [textured(seed) for seed in range(5)]
    alone = [embedder.embed_photos([photo])[0] for photo in photos]
    np.testing.assert_allclose(embedder.embed_photos(photos), alone, atol=1e-6)


def test_bfloat16_gives_nearly_the_same_vector():
    exact, rough = (
        load("dinov2", p).embed_photos([textured(0)])[0] for p in ("float32", "bfloat16")
    )
    assert exact @ rough > 0.99


@pytest.mark.parametrize(
    ("kind", "shape", "size", "cause"),
    [
        ("swin", {"embed_dim": 12, "num_heads": [1] * 4}, 128, "swin model takes no `size`"),
        ("resnet", {"hidden_sizes": [8] * 4}, None, "Name a vision transformer"),
    ],
)
def test_a_model_of_another_build_is_explained(tmp_path, kind, shape, size, cause):
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.for_model(kind, depths=[1] * 4, **shape)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    preprocessing = {"size": 224, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    write_json(tmp_path / "preprocessor_config.json", preprocessing)
    with pytest.raises(StudyError, match=cause):
        open_embedder(tmp_path, "float32", size).embed_photos([textured(0)])


@pytest.mark.parametrize(
    ("preprocessing", "side"),
    [
        ({"size": {"shortest_edge": 224}, "crop_pct": 0.875}, 224),
        ({"size": {"shortest_edge": 256}, "crop_size": {"height": 224, "width": 224}}, 224),
        ({"size": 384, "crop_size": 224, "do_center_crop": False}, 384),
    ],
)
def test_the_side_that_a_model_was_trained_on(tmp_path, preprocessing, side):
    write_json(tmp_path / "preprocessor_config.json", preprocessing)
    assert picture_side(tmp_path) == side


def test_a_model_with_no_fixed_size_is_explained(tmp_path):
    write_json(tmp_path / "preprocessor_config.json", {"max_num_patches": 256, "patch_size": 16})
    with pytest.raises(StudyError, match="takes each photo in its own shape"):
        picture_side(tmp_path)


def test_registers_are_not_pooled_as_patches(tmp_path):
    import torch
    from transformers import AutoConfig, AutoModel

    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 16}
    model = AutoModel.from_config(AutoConfig.for_model("dinov2_with_registers", **shape)).eval()
    model.save_pretrained(tmp_path)
    write_json(tmp_path / "preprocessor_config.json", {"size": 32})
    picture = textured(0, 32, 32)
    pixels = torch.tensor(picture / 255).float().permute(2, 0, 1)[None]
    patches = model(pixels).last_hidden_state.detach().numpy()[:, -4:]
    [vector] = open_embedder(tmp_path, "float32", None).embed_photos([picture])
    np.testing.assert_allclose(vector[8:] * 2**0.5, pool_patches(patches)[0], atol=1e-4)


def test_a_cached_model_loads_when_a_proxy_refuses_the_hub(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("403 from the proxy")

    cached = Path(cached_model("dinov2"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    assert model_folder(DEFAULT_MODELS["dinov2"]) == cached.resolve()
    with pytest.raises(StudyError, match="403 from the proxy"):
        model_folder("nobody/nothing")


def test_a_folder_that_is_no_image_model_is_explained(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(StudyError, match=r"has no preprocessor_config\.json"):
        model_folder(str(tmp_path), needs_text=False)
