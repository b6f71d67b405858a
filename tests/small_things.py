"""Large synthetic photos with a tiny red ball in some, and a tiny model."""

import numpy as np
import pytest
import yaml
from PIL import Image, ImageDraw

from search_or_label.files import write_json
from search_or_label.library.boxes import Box, common_areas

WIDTH, HEIGHT, BALL = 1000, 600, 30
PHOTOS = 48
SPACE = {"name": "tiny", "model": "model", "precision": "float32"}


def save_model(folder):
    """A vision transformer of random weights, whose tokens tell each patch's mean colour."""
    torch = pytest.importorskip("torch", reason="needs the deep extra: run `make deep`")
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 8}
    model = AutoModel.from_config(AutoConfig.for_model("dinov2", image_size=80, **shape))
    torch.nn.init.zeros_(model.embeddings.position_embeddings)
    projection = model.embeddings.patch_embeddings.projection.weight
    projection.data = projection.data[..., :1, :1].expand_as(projection).contiguous()
    model.save_pretrained(folder)
    preprocessing = {"size": 80, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    write_json(folder / "preprocessor_config.json", preprocessing)


def draw_photo(path, seed, has_ball):
    """Return the red ball's box, if there is one. Every photo has a blue ball."""
    rng = np.random.default_rng(seed)
    ground = rng.integers(40, 90, (6, 10, 1), dtype=np.uint8).repeat(3, axis=2)
    picture = Image.fromarray(ground).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)
    for colour in ("blue", "red")[: 1 + has_ball]:
        x, y = rng.integers(0, (WIDTH - BALL, HEIGHT - BALL)).tolist()
        ImageDraw.Draw(picture).ellipse((x, y, x + BALL, y + BALL), fill=colour)
    path.parent.mkdir(exist_ok=True)
    picture.save(path)
    return Box(x / WIDTH, y / HEIGHT, BALL / WIDTH, BALL / HEIGHT) if has_ball else None


def draw_study(folder, **space):
    """Return the box of each photo that has a red ball. Three of those are the examples."""
    save_model(folder / "model")
    drawn = {
        f"{n:02}.jpg": draw_photo(folder / f"photos/{n:02}.jpg", n, n % 3 == 0)
        for n in range(PHOTOS)
    }
    balls = {image: box for image, box in drawn.items() if box}
    examples = [image + balls[image].fragment for image in list(balls)[:3]]
    settings = {"photos": "photos", "concepts": [{"name": "ball", "examples": examples}]}
    settings |= {"spaces": [SPACE | space], "labelling": {"page_size": 12}}
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    return balls


def touch(box, other):
    """Either may be a `Box`, or have its sides as keys."""
    sides = [own[:4] if isinstance(own, Box) else [own[s] for s in "xywh"] for own in (box, other)]
    return bool(common_areas(*np.array(sides, dtype=float)))
