import pytest

from search_or_label.features import weights
from search_or_label.study.config.inputs import Space


@pytest.mark.parametrize(
    ("fastest", "settings", "settled"),
    [
        ("float32", {"name": "dinov2"}, ("float32", 168)),
        ("bfloat16", {"name": "dinov2"}, ("bfloat16", None)),
        ("float32", {"name": "dinov2", "size": 224}, ("float32", 224)),
        ("float32", {"name": "dinov2", "precision": "float32"}, ("float32", None)),
        ("float32", {"name": "dinov2", "precision": "bfloat16"}, ("bfloat16", None)),
        ("float32", {"name": "dinov2", "model": "my/own"}, ("float32", None)),
        ("float32", {"name": "siglip"}, ("float32", None)),
    ],
)
def test_only_the_default_dinov2_on_a_slow_processor_sees_less(
    monkeypatch, fastest, settings, settled
):
    monkeypatch.setattr(weights, "fastest_precision", lambda: fastest)
    assert weights.precision_and_size(Space(**settings)) == settled
