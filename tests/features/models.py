"""The real pretrained models. Tests use no network, so they must be in the cache already."""

import pytest

from search_or_label.settings.inputs import DEFAULT_MODELS


def cached_model(space):
    hub = pytest.importorskip("huggingface_hub", reason="needs the deep extra: run `make deep`")
    weights = hub.try_to_load_from_cache(DEFAULT_MODELS[space], "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip("needs the pretrained models: run `make models`")
    return weights.removesuffix("model.safetensors")
