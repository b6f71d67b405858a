import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.features import color, edge, edge_position, histogram, texture
from search_or_label.features.decoding import decode, from_jpeg, to_jpeg
from search_or_label.features.spaces import CLASSIC_SPACES, classic_space, describe_copies
from tests.features import reference
from tests.features.pictures import flat, textured


@pytest.mark.parametrize("name", CLASSIC_SPACES)
@given(height=st.integers(1, 256), width=st.integers(1, 256), seed=st.integers(0, 99))
def test_every_space_gives_a_finite_vector_for_any_size(name, height, width, seed):
    space, pixels = classic_space(name), textured(seed, height, width)
    pixels.flags.writeable = False
    vector = space.extract(pixels)
    assert vector.shape == (space.DIMENSIONS,)
    assert np.isfinite(vector).all()
    np.testing.assert_array_equal(vector, space.extract(pixels))


@pytest.mark.parametrize("name", CLASSIC_SPACES)
def test_every_space_tells_pictures_apart(name):
    extract = classic_space(name).extract
    assert not np.allclose(extract(textured(0)), extract(textured(1)))


@pytest.mark.parametrize("name", CLASSIC_SPACES)
def test_decoding_only_what_a_space_needs_hardly_changes_its_vector(name):
    jpeg = to_jpeg(textured(0))
    in_colour = classic_space(name).extract(from_jpeg(jpeg))
    assert describe_copies(name, [jpeg])[0] == pytest.approx(in_colour, rel=0.03, abs=2e-3)


def test_dimensions_are_the_papers():
    dimensions = [space.DIMENSIONS for space in (color, texture, edge, histogram)]
    assert dimensions == [225, 48, 73, 150]


def test_moments_of_a_known_cell():
    moments = color.grid_moments(np.array([[[0], [0]], [[0], [4]]], dtype=np.float32), grid=1)
    assert moments.ravel() == pytest.approx([1, 1.732051, 1.817121], abs=1e-6)


def test_red_in_luv():
    assert color.to_luv(flat((255, 0, 0)))[0, 0] == pytest.approx([53.24, 175.01, 37.76], abs=0.05)


def test_a_flat_picture_has_no_edges_spread_or_texture():
    pixels = flat((200, 40, 90))
    assert edge.extract(pixels).tolist() == [0] * 72 + [1]
    assert color.extract(pixels)[75:] == pytest.approx(0, abs=1e-3)
    assert texture.extract(pixels) == pytest.approx(0)


def test_edge_bins_direction_and_its_literal_form_bins_position():
    left, right = flat(0), flat(0)
    left[:, 10:] = right[:, 70:] = 255
    assert np.flatnonzero(edge.extract(left)).tolist() == [0, 72]
    np.testing.assert_array_equal(edge.extract(left), edge.extract(right))
    assert edge_position.extract(left)[18:54].sum() > 0
    assert edge_position.extract(right)[18:54].sum() == 0


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 2), (2, 3), (3, 5)])
def test_stripes_excite_their_own_gabor_filter(scale, orientation):
    y, x = np.mgrid[:128, :128]
    angle = orientation * np.pi / 6
    wave = np.sin(2 * np.pi * texture.FREQUENCIES[scale] * (x * np.cos(angle) + y * np.sin(angle)))
    pixels = np.dstack([(128 + 100 * wave).astype(np.uint8)] * 3)
    means = texture.extract(pixels).reshape(4, 2, 6)[:, 0]
    assert np.unravel_index(means.argmax(), means.shape) == (scale, orientation)


def assert_matches_reference(pixels):
    np.testing.assert_allclose(color.extract(pixels), reference.color(pixels), atol=0.05)
    np.testing.assert_allclose(edge.extract(pixels), reference.edge(pixels), atol=1e-6)
    tuned, plain = (v.reshape(4, 2, 6) for v in (texture.extract(pixels), reference.gabor(pixels)))
    np.testing.assert_allclose(tuned[:, 0], plain[:, 0], rtol=0.015)
    np.testing.assert_allclose(tuned[:, 1], plain[:, 1], rtol=0.05)


@pytest.mark.parametrize("size", [(192, 256), (256, 171), (33, 47)])
def test_tuned_paths_match_the_plain_ones(size):
    assert_matches_reference(textured(0, *size))


def test_tuned_paths_match_the_plain_ones_on_real_photos(study_data):
    for path in sorted((study_data / "coco/photos").iterdir())[:5]:
        assert_matches_reference(decode(path))
