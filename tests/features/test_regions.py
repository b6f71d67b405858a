"""Regions: what they are pooled from, how little storing them loses, and where tiles lie."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from search_or_label.errors import ConflictError
from search_or_label.features.decoding import decode, upright_size
from search_or_label.features.regions import CELLS, Regions, pack
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.shards import ShardedRegions, TileFiles, write_features
from search_or_label.features.tiling import Tiler, Tiling
from search_or_label.features.weights import model_folder
from search_or_label.library.boxes import Box, grid, overlapping, split_fragment
from search_or_label.library.library import Library
from tests import small_things
from tests.features.models import cached_model
from tests.features.pictures import textured

RNG = np.random.default_rng(0)


def embeddings(count, dimensions=64):
    whole = RNG.normal(size=(count, 1, dimensions))
    vectors = np.hstack([whole, whole + 0.5 * RNG.normal(size=(count, len(CELLS), dimensions))])
    return (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float32)


def frames_with(tile_counts):
    return Regions.of([np.concatenate(list(map(pack, embeddings(n)))) for n in tile_counts])


def test_a_photos_regions_fit_into_twelve_kilobytes_and_keep_their_directions():
    (embedding,) = embeddings(1, 768)
    tile = pack(embedding)
    assert tile.nbytes <= 12_000
    restored = Regions.of([tile]).vectors(np.arange(len(CELLS)))
    cosines = (restored * embedding[1:]).sum(axis=1) / np.linalg.norm(restored, axis=1)
    assert cosines.min() > 0.995


@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.integers(1, 4))
def test_a_product_is_that_of_the_vectors_whatever_else_is_in_it(tile_counts, count):
    regions, directions = frames_with(tile_counts), RNG.normal(size=(64, count))
    products = regions.products(directions)
    vectors = regions.vectors(np.arange(len(products)))
    np.testing.assert_allclose(products, vectors @ directions, atol=1e-3)
    last = len(regions) - 1
    alone = regions[np.array([last])].products(directions[:, -1:])
    np.testing.assert_array_equal(alone[:, 0], products[regions.of_frame(last), -1])
    best = [
        regions.of_frame(f).start + products[regions.of_frame(f)].argmax(axis=0)
        for f in range(last + 1)
    ]
    np.testing.assert_array_equal(regions.best(products), best)


def test_regions_are_read_from_shards_in_any_order_until_a_run_replaces_one(tmp_path):
    whole, tiles = (
        [frames_with([1] * 3), frames_with([1] * 2)],
        [frames_with([2, 4, 1]), frames_with([3, 2])],
    )
    shards, rows = np.array([1, 0, 0, 1, 0]), np.array([1, 2, 0, 0, 1])
    images = np.array(list("abcde"), dtype=object)
    catalogue = {
        "images": images,
        "keys": np.arange(5, dtype=np.uint64),
        "shards": shards,
        "rows": rows,
    }
    library, sources = Library.from_catalogue(catalogue | {"shard_names": images[:2]}), []
    for kind, parts in {"whole": whole, "tiles": tiles}.items():
        paths = [tmp_path / f"{kind}{shard}.h5" for shard in range(2)]
        for path, part in zip(paths, parts, strict=True):
            write_features(path, ["id"] * len(part), None, part)
        sources.append(TileFiles.find(paths, library))
    stored, frames = ShardedRegions(sources), np.array([4, 0, 1])
    expected = [own[shards[f]][rows[[f]]].tiles for f in frames for own in (whole, tiles)]
    assert stored[frames].tiles.tobytes() == np.concatenate(expected).tobytes()

    write_features(paths[0], ["id"] * 3, np.zeros((3, 4)))
    with pytest.raises(ConflictError, match="replacing"):
        stored[frames]
    assert TileFiles.find(paths, library) is None


def test_siglips_regions_are_what_its_own_head_makes_of_their_patches():
    torch = pytest.importorskip("torch")
    from transformers import SiglipVisionConfig
    from transformers.models.siglip.modeling_siglip import SiglipMultiheadAttentionPoolingHead

    from search_or_label.features.embedding import pool_regions

    torch.manual_seed(0)
    config = SiglipVisionConfig(hidden_size=24, intermediate_size=48, num_attention_heads=3)
    head, tokens = SiglipMultiheadAttentionPoolingHead(config).eval(), torch.randn(2, 100, 24)
    torch.nn.init.normal_(head.attention.in_proj_bias)
    with torch.no_grad():
        # The eighth region is the third in the second row.
        expected = head(tokens.view(2, 10, 10, 24)[:, 2:4, 4:6].flatten(1, 2))
        np.testing.assert_allclose(pool_regions(head, tokens)[:, 7], expected, atol=1e-4)


def test_a_closer_look_finds_the_photo_in_a_collage(study_data):
    pytest.importorskip("torch")
    tags = pd.read_csv(study_data / "coco/tags.csv")
    collage = Image.fromarray(textured(0)).resize((1200, 500))
    image = tags["image"][tags["tag"] == "zebra"].iloc[0]
    collage.paste(Image.open(study_data / "coco/photos" / image).resize((160, 120)), (850, 300))
    siglip = open_embedder(model_folder(cached_model("siglip")), "float32", None)
    words = siglip.embed_names(["zebra", "pattern", "sky", "wall", "table"])
    (tiles,) = Tiler(Tiling(tiles=2, closer_look=("zebra",)), siglip, words).each_frame(
        [np.asarray(collage)]
    )
    assert len(tiles) == 4
    assert small_things.touch(Box.of(tiles["box"][2]), Box(850 / 1200, 0.6, 160 / 1200, 0.24))


@given(st.integers(2, 8), st.integers(1, 9000), st.integers(1, 9000))
def test_tiles_cover_the_picture_and_overlap_by_a_fifth(count, width, height):
    boxes = Tiling(tiles=count).boxes(width, height)
    assert all(box.is_in_the_picture for box in boxes)
    assert (boxes[-1].x + boxes[-1].w, boxes[-1].y + boxes[-1].h) == pytest.approx((1, 1))
    starts = sorted({box.x if width >= height else box.y for box in boxes})
    assert len(starts) == count
    assert starts[1] == pytest.approx(0.8 * (boxes[0].w if width >= height else boxes[0].h))
    assert all(box.cut_from(np.zeros((1, 1, 3))).size for box in boxes)


corners = st.integers(0, 900).map(lambda n: n / 1000)
sides = st.integers(1, 100).map(lambda n: n / 1000)


@given(corners, corners, sides, sides, st.sampled_from([None, 0.0, 12.5]))
def test_a_box_survives_as_a_fragment_and_overlaps_some_region(x, y, w, h, time):
    box = Box(x, y, w, h, time)
    assert split_fragment("a #1.jpg" + box.fragment) == ("a #1.jpg", box)
    regions = grid(5, 5)[overlapping(grid(5, 5), np.array(box[:4]))]
    assert len(regions)
    assert all(small_things.touch(Box.of(region), box) for region in regions)


@pytest.mark.parametrize(
    "name", ["a.jpg", "a.jpg#xywh=percent:90,0,20,20", "a.jpg#xywh=percent:1,2,0,4"]
)
def test_a_name_without_a_usable_box_stays_whole(name):
    assert split_fragment(name) == (name, None)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_the_upright_size_is_that_of_the_decoded_picture(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(textured(0, 64, 96)).save(path := tmp_path / f"a{suffix}", exif=exif.tobytes())
    assert upright_size(path) == decode(path).shape[1::-1]
